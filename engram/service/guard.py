"""What every request passes before a route sees it: who may ask, and how much they may send."""

import asyncio
import hmac
import re
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from urllib.parse import urlsplit

import numpy as np
from fastapi.telemetry import TelemetryConfig
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engram.base import limits
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error
from engram.storage.tokens import Token, Tokens

_LOCAL_NAMES = ("127.0.0.1", "localhost", "::1")
_FROM_PROXIES = ("forwarded", "x-forwarded-for", "x-real-ip")
_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_LARGE_BYTES = 128 * 1024
_LARGE_AT_ONCE = 3
_FORM_BYTES = 1024 * 1024
NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
APART = "engram.apart"
"""In the scope of a large request, which has an event loop of its own and can share no asyncio lock."""
ADMINISTRATOR_ONLY = "That is for the service's administrator. Run it on the machine that the service is on."


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


class Guard:
    def __init__(self, app: ASGIApp, token: str, engine: Engine) -> None:
        self._app, self._engine = app, engine
        self._administrator = token.encode()
        self._tokens = Tokens(engine.home)
        self._apart = ThreadPoolExecutor(_LARGE_AT_ONCE, "large-request")
        service = engine.settings.service
        self._names = {*_LOCAL_NAMES, service.host, urlsplit(service.public_url or "").hostname}
        self._names -= {"0.0.0.0", "::", None}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        if scope["type"] != "http":
            return
        started = False

        async def watched(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            scope["auth"] = self._admit(scope)
            await self._pass_on(scope, receive, watched)
        except Refused as refusal:
            headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            await JSONResponse({"detail": refusal.message}, refusal.status, headers)(scope, receive, send)
        except Exception as caught:  # Caught here, because the server would log its message.
            error = as_work_error(caught)
            status = {"disk_full": 507, "internal": 500}.get(error.code, 503)
            if error.code == "disk_full":
                self._engine.problems["disk"] = str(error)
            if not started:
                await JSONResponse({"detail": str(error)}, status)(scope, receive, send)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "GET" or scope["path"] == "/health":
            await self._app(scope, receive, send)
        elif _is_page(scope["path"]):  # Its cookie has not been checked yet.
            await self._app(scope, _replaying(await _read_body(scope, receive, _FORM_BYTES), receive), send)
        elif len(body := await _read_body(scope, receive, limits.BODY_BYTES)) < _LARGE_BYTES:
            await self._app(scope, _replaying(body, receive), send)
        else:
            # FastAPI parses and validates on the event loop, where every other request would wait for it.
            answering = self._apart.submit(lambda: asyncio.run(self._answer(scope, body)))
            for message in await asyncio.wrap_future(answering):
                await send(message)

    async def _answer(self, scope: Scope, body: bytes) -> list[Message]:
        answer: list[Message] = []

        async def keep(message: Message) -> None:
            answer.append(message)

        await self._app({**scope, APART: True}, _replaying(body, asyncio.Future), keep)
        return answer

    def _admit(self, scope: Scope) -> Token | None:
        """The scoped token, if that is what the request has."""
        headers, path = Headers(scope=scope), scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        name = (found[1] or found[2]).lower() if (found := _HOST.fullmatch(host)) else None
        # Any other name could be a web page's own, pointed at this machine.
        if name not in self._names:
            raise Refused(
                403, "Host: Engram answers only as localhost or `service.public_url`. Use one of those."
            )
        if origin is not None and origin.partition("://")[2] != host:
            raise Refused(403, "Origin: requests from other sites are refused. Call Engram from a program.")
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        secret = secret if scheme.lower() == "bearer" else ""
        if path == "/health" or hmac.compare_digest(secret.encode(), self._administrator):
            return None
        if secret and (token := self._tokens.find(secret)):
            if not path.startswith("/v1/") and path != "/mcp":
                raise Refused(403, ADMINISTRATOR_ONLY)
            return token
        if _is_page(path) and name in _LOCAL_NAMES and not _is_from_afar(scope):  # The page has its cookie.
            return None
        raise Refused(
            401,
            "Authorization: the token is missing, wrong or revoked."
            " Send the one in service.json, or one from `engram tokens create`.",
        )


def _is_page(path: str) -> bool:
    return path in ("/", "/ui") or path.startswith("/ui/")


def _is_from_afar(scope: Scope) -> bool:
    """Any machine can write `localhost` as its `Host`, and a proxy on this one connects from loopback."""
    if any(name in Headers(scope=scope) for name in _FROM_PROXIES):
        return True
    try:
        return not scope["client"] or not ip_address(scope["client"][0].removeprefix("::ffff:")).is_loopback
    except ValueError:  # A caller within the process has no address.
        return False


async def _read_body(scope: Scope, receive: Receive, limit: int) -> bytes:
    headers = MutableHeaders(scope=scope)
    if scope["path"].startswith("/v1/"):
        headers["content-type"] = "application/json"  # curl says otherwise unless told.
    too_large = Refused(413, f"The body is larger than {limit >> 20} MiB. Send it in smaller parts.")
    if int(headers.get("content-length", 0)) > limit:
        raise too_large
    body, more = bytearray(), True
    while more:
        message = await receive()
        if message["type"] != "http.request":
            raise Refused(400, "The body was cut off. Send it again.")
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > limit:
            raise too_large
    return bytes(body)


def _replaying(body: bytes, afterwards: Receive) -> Receive:
    if _depth(body) > limits.NESTING:
        raise Refused(422, f"The body is nested more than {limits.NESTING} levels deep. Flatten it.")
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await afterwards()

    return replay


def _depth(body: bytes) -> int:
    if body.count(b"[") + body.count(b"{") <= limits.NESTING:
        return 0
    marks = np.frombuffer(_STRING.sub(b"", body), dtype=np.uint8)
    steps = np.isin(marks, list(b"[{")).astype(np.int8) - np.isin(marks, list(b"]}"))
    return int(steps[steps != 0].cumsum().max(initial=0))

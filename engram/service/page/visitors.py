"""Who may use the page. A browser never gets the API's token, only a cookie that is good for the page."""

import asyncio
import hmac
import secrets
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

from engram.base import clock, limits
from engram.base.errors import EngramError
from engram.base.ids import derive_id
from engram.model import Forgotten

_LINK_SECONDS = 600
VISIT_SECONDS = 12 * 3600


class SignedOut(EngramError):
    pass


@dataclass
class Visit:
    """It holds no text of a memory, because forgetting does not reach it."""

    ends_at: float
    key: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    """What this visitor's forms carry, and another site cannot know."""
    notice: str = ""
    """What the last action did, for the next page to say."""
    sent: dict[str, str] = field(default_factory=dict)
    """Where each form led, by its digest."""
    forgotten: dict[str, Forgotten] = field(default_factory=dict)
    """The results of forgetting, by a digest of the ids."""
    acting: asyncio.Lock = field(default_factory=asyncio.Lock)


class Visitors:
    def __init__(self) -> None:
        # Browsers share cookies between ports, and two homes must not sign each other out.
        self.cookie = f"engram-{secrets.token_hex(4)}"
        self._links: dict[str, float] = {}
        self._visits: dict[str, Visit] = {}

    def new_link(self) -> str:
        code = secrets.token_urlsafe(24)
        self._links = {key: end for key, end in self._links.items() if end > clock.timestamp()}
        self._links[code] = clock.timestamp() + _LINK_SECONDS
        return code

    def sign_in(self, code: str) -> str:
        now = clock.timestamp()
        if self._links.pop(code, 0) < now:
            raise SignedOut("That link has been used, or is too old.")
        secret = secrets.token_urlsafe(32)
        self._visits = {key: visit for key, visit in self._visits.items() if visit.ends_at > now}
        self._visits[secret] = Visit(now + VISIT_SECONDS)
        return secret

    def visit_of(self, request: Request) -> Visit:
        visit = self._visits.get(request.cookies.get(self.cookie, ""))
        if visit is None or visit.ends_at < clock.timestamp():
            raise SignedOut("This browser is not signed in.")
        return visit


class SignedInRoute(APIRoute):
    """Admits visitors only. A form that is sent twice acts once, and leads to the same page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def admitted(request: Request) -> Response:
            visit: Visit = request.app.state.visitors.visit_of(request)
            if request.method == "GET":
                return await handle(request)
            form = await request.form(max_fields=2 * limits.RESULTS)
            if not hmac.compare_digest(str(form.get("key")).encode(errors="replace"), visit.key.encode()):
                raise SignedOut("That form did not come from this visit.")
            digest = derive_id(request.url.path, form.multi_items())
            async with visit.acting:
                if digest in visit.sent:
                    return RedirectResponse(visit.sent[digest], 303)
                response = await handle(request)
                if response.status_code == 303:
                    visit.sent[digest] = response.headers["location"]
                return response

        return admitted

"""Forwards a joined home's spool to the remote service. The hooks do that, as no local service runs."""

import socket
import threading
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from ssl import SSLCertVerificationError
from urllib.parse import urlsplit

from engram.base.errors import EngramError
from engram.base.home import Home, ServiceDown
from engram.base.remote import Remote, tls_context
from engram.storage import spool

_LOOKUP_SECONDS = 2.0
_BATCH_EVENTS = 50
_BATCH_BYTES = 250_000
_EVENTS_FAULT = (400, 403, 413, 422, 500)
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json"}


class Refusal(EngramError):
    def __init__(self, remote: Remote, status: int) -> None:
        self.status = status
        advice = {
            401: "does not know this token. Ask for a new one, and run `engram install` with it",
            403: "refuses this token or this address. Check both, and its `service.public_url`",
        }
        problem = advice.get(status, f"answered with {status}. Check the address, and the service's status")
        super().__init__(f"Engram at {remote.url} {problem}.")


def post_remotely(remote: Remote, route: str, body: bytes, seconds: float) -> bytes:
    """With no proxy from the environment and no redirect, which would be sent the token."""
    parts = urlsplit(remote.url)
    try:
        _await_lookup(parts.hostname, max(seconds, _LOOKUP_SECONDS))
        connection = (
            HTTPSConnection(parts.netloc, timeout=seconds, context=tls_context(remote.authority))
            if parts.scheme == "https"
            else HTTPConnection(parts.netloc, timeout=seconds)
        )
        with closing(connection):
            connection.request(
                "POST", parts.path + route, body, {"Authorization": f"Bearer {remote.token}", **_HEADERS}
            )
            response = connection.getresponse()
            if response.status >= 300:
                raise Refusal(remote, response.status)
            return response.read()
    except SSLCertVerificationError as error:
        raise ServiceDown(
            f"The certificate of {remote.url} is not trusted ({error.verify_message})."
            " If your own authority signed it, run `engram install` with --ca-file."
        ) from None
    except (OSError, HTTPException, ValueError):
        raise ServiceDown(
            f"Engram does not answer at {remote.url}. Check the address and the network."
        ) from None


def _await_lookup(host: str | None, seconds: float) -> None:
    """Resolves the name with a time-out, which sockets lack, so the hook can spool before it is killed."""

    def look_up() -> None:
        with suppress(OSError, ValueError):  # Connecting meets the same failure.
            socket.getaddrinfo(host, None)

    lookup = threading.Thread(target=look_up, daemon=True)
    lookup.start()
    lookup.join(seconds)
    if lookup.is_alive():
        raise TimeoutError


def send_events(remote: Remote, events: Iterable[bytes], seconds: float) -> None:
    if b'"accepted"' not in post_remotely(remote, "/v1/events", b"[%b]" % b",".join(events), seconds):
        raise ServiceDown(f"What answers at {remote.url} is not Engram. Check the address.")


def forward_spool(home: Home, remote: Remote, seconds: float) -> None:
    """In order, and no new batch after `seconds`. Two hooks may both send an event; the second is ignored."""
    deadline, most = time.monotonic() + seconds, _BATCH_EVENTS
    while time.monotonic() < deadline and (batch := _oldest(home, most)):
        try:
            send_events(remote, batch.values(), seconds)
        except Refusal as refusal:
            if refusal.status not in _EVENTS_FAULT:
                raise
            if len(batch) > 1:
                most = len(batch) // 2
                continue
            send_events(remote, [], seconds)  # Raises if it is not the event's fault.
            with suppress(FileNotFoundError):
                spool.set_aside(home, *batch)
            most = _BATCH_EVENTS
        for path in batch:
            path.unlink(missing_ok=True)


def _oldest(home: Home, most: int) -> dict[Path, bytes]:
    batch: dict[Path, bytes] = {}
    for path in spool.waiting(home)[:most]:
        with suppress(FileNotFoundError):  # Another hook has sent it.
            batch[path] = path.read_bytes()
        if sum(map(len, batch.values())) > _BATCH_BYTES:
            break
    return batch

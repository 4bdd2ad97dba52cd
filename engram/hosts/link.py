"""An adapter's requests to the service. Hooks use this module, so it imports nothing heavy."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from engram.base.errors import EngramError
from engram.base.home import Home, ServiceDown
from engram.base.remote import Remote
from engram.hosts.loopback import post_locally
from engram.storage.spool import spool_event, waiting

_LOOPBACK = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):\d+/?")
_DELIVERY_SECONDS = 1.0
_HURRIED_SHARE = 0.25


def post(home: Home, route: str, body: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    if remote := Remote.of(home):
        return _post_remotely(remote, route, body, seconds)
    address, token = _address(home)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        status, answer = post_locally(address, route, headers, json.dumps(body).encode(), seconds)
        if status >= 300:
            raise EngramError(f"Engram answered {route} with {status}. Run `engram doctor`.")
        return dict(json.loads(answer))
    except (OSError, ValueError):
        raise ServiceDown("Engram does not answer. Run `engram doctor`.") from None


def deliver(
    home: Home, event: Mapping[str, Any], *, worth_spooling: bool = True, hurried: bool = False
) -> None:
    """To the service if it takes the event, and otherwise to the spool. `hurried` gives up sooner."""
    seconds = _DELIVERY_SECONDS * (_HURRIED_SHARE if hurried else 1)
    if remote := Remote.of(home):
        _deliver_remotely(home, remote, event, seconds, worth_spooling=worth_spooling)
        return
    # Behind a backlog, an end must not overtake the turns before it.
    if not waiting(home):
        with suppress(EngramError):
            post(home, "/v1/events", event, seconds)
            return
    if worth_spooling:
        spool_event(home, event)


def _post_remotely(remote: Remote, route: str, body: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    from engram.hosts.forwarding import post_remotely  # TLS takes a while to import.

    try:
        return dict(json.loads(post_remotely(remote, route, json.dumps(body).encode(), seconds)))
    except (ValueError, TypeError):
        raise ServiceDown(f"What answers at {remote.url} is not Engram. Run `engram doctor`.") from None


def _deliver_remotely(
    home: Home, remote: Remote, event: Mapping[str, Any], seconds: float, *, worth_spooling: bool
) -> None:
    """By way of the spool, which redacts it, and keeps it if the host ends a hook that is waiting."""
    from engram.hosts.forwarding import forward_spool

    if remote.read_only:
        return
    if worth_spooling or not waiting(home):
        spool_event(home, event)
    with suppress(EngramError):
        forward_spool(home, remote, seconds)


def is_running(home: Home) -> bool:
    with suppress(ServiceDown):
        return bool(_address(home))
    return False


def _address(home: Home) -> tuple[str, str]:
    """The one place where hooks and `engram mcp` learn a local service's address and token."""
    with suppress(OSError, TypeError):
        service = home.service()
        if _LOOPBACK.fullmatch(service["url"]):
            return service["url"].removeprefix("http://").rstrip("/"), service["token"]
    raise ServiceDown(f"Engram is not running in {home.path}. Run `engram start`.")

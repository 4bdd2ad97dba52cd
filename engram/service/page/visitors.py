"""Who may use the page. A browser never gets the API's token, only a cookie that is good for the page."""

import hmac
import secrets

from fastapi import Request

from engram.base import clock
from engram.base.errors import EngramError

_LINK_SECONDS = 600
VISIT_SECONDS = 12 * 3600


class SignedOut(EngramError):
    pass


class Visitors:
    def __init__(self) -> None:
        # Browsers share cookies between ports, and two homes must not sign each other out.
        self.cookie = f"engram-{secrets.token_hex(4)}"
        self._links: dict[str, float] = {}
        self._visits: dict[str, tuple[float, str]] = {}

    def new_link(self) -> str:
        code = secrets.token_urlsafe(24)
        self._links = {key: end for key, end in self._links.items() if end > clock.timestamp()}
        self._links[code] = clock.timestamp() + _LINK_SECONDS
        return code

    def sign_in(self, code: str) -> str:
        if self._links.pop(code, 0) < clock.timestamp():
            raise SignedOut("That link has been used or is too old. Run `engram ui` for a new one.")
        visit = secrets.token_urlsafe(32)
        self._visits[visit] = (clock.timestamp() + VISIT_SECONDS, secrets.token_urlsafe(24))
        return visit

    def form_key(self, request: Request) -> str:
        """What this visitor's forms carry, and another site cannot know."""
        end, key = self._visits.get(request.cookies.get(self.cookie, ""), (0, ""))
        if end < clock.timestamp():
            raise SignedOut("You are not signed in. Run `engram ui`, and open the link that it prints.")
        return key

    async def admit(self, request: Request) -> None:
        key = self.form_key(request)
        if request.method != "GET":
            sent = str((await request.form()).get("key"))
            if not hmac.compare_digest(sent.encode(errors="replace"), key.encode()):
                raise SignedOut("That form did not come from this page. Reload the page and try again.")

"""What every screen needs: whose memory it shows, where it came from, and how it is rendered."""

import secrets
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from engram.base.errors import BadInput
from engram.domain.project import project_name
from engram.domain.scope import OWNER_SCOPE, Scope
from engram.service.page import lookups, wording
from engram.service.page.pulse import pulse_of
from engram.service.page.visitors import SignedInRoute, Visit
from engram.service.status import Service

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self';"
    " img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
# With a stamp of this start on its files, a browser never pairs an upgraded page with an old style sheet.
TEMPLATES.globals.update(words=wording, stamp=secrets.token_hex(4))
TEMPLATES.filters.update(
    prose=wording.prose,
    counted=wording.counted,
    figure=wording.figure,
    project_name=project_name,
    cells=lambda row: list(row.values()),
)


def screens() -> APIRouter:
    return APIRouter(route_class=SignedInRoute)


class View:
    """All of a screen's state is in its address, so that Back, a reload and a bookmark keep it."""

    def __init__(self, request: Request, scope: str = OWNER_SCOPE, back: str = "") -> None:
        self.request = request
        self.service: Service = request.app.state.service
        self.engine = self.service.engine
        self.visit: Visit = request.app.state.visitors.visit_of(request)
        self.scope = self.engine.scope(scope)
        if self.scope.kind not in ("user", "group", "task") or not self.scope.name:
            raise BadInput("That address names nobody’s memory. Choose whose it is from the menu.")
        self.back = _own(back)
        """The list that led here."""
        self.here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        self.is_refresh = "engram-refresh" in request.headers
        """The script asks, not the visitor."""
        self.pulse = pulse_of(self.service)
        """Taken before anything is read, so that the script misses no change."""
        self.times = wording.Times(self.engine.zone)

    def link(self, path: str, **values: object) -> str:
        """Within the same scope, unless another is given. Empty values are left out."""
        values = {"scope": self.scope, **values}
        given = {name: value for name, value in values.items() if value}
        if given.get("scope") == OWNER_SCOPE:
            del given["scope"]
        return f"/ui/{path}" + (f"?{urlencode(given, doseq=True)}" if given else "")

    def changed(self, **values: object) -> str:
        """This screen with other filters, from its first page."""
        asked = {**self.request.query_params, "cursor": None, "start": None, **values}
        return self.link(self.request.url.path.removeprefix("/ui/"), **asked)

    def follow(self, scope: str) -> None:
        """For a screen about one thing, whose scope the menu then shows."""
        if not Scope(scope).is_task:
            self.scope = Scope(scope)

    def render(self, template: str, **values: object) -> HTMLResponse:
        notice = ""
        if not self.is_refresh:
            notice, self.visit.notice = self.visit.notice, ""
        shared = {
            "view": self,
            "times": self.times,
            "notice": notice,
            "nonce": secrets.token_hex(8),
            "prefect": self.service.prefect_url.removesuffix("/api"),
            "open_conflicts": self.engine.ledger.conflicts.count_open(),
            "scopes": list(dict.fromkeys([*lookups.scopes(self.engine.memories), self.scope])),
        }
        return HTMLResponse(TEMPLATES.get_template(template).render(shared | values), headers=HEADERS)

    def go(self, address: str, notice: str = "") -> RedirectResponse:
        self.visit.notice = notice
        return RedirectResponse(_own(address) or "/ui/", 303, HEADERS)


def _own(address: str) -> str:
    return address if address.startswith("/ui/") else ""


TheView = Annotated[View, Depends()]

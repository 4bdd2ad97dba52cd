"""The memory page: rendered on the server, with no script, and nothing loaded from the network."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Depends, FastAPI, Form, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import ValidationError

from engram.base import limits
from engram.base.errors import EngramError, NotFound
from engram.context.copies import copies_of
from engram.domain.scope import OWNER_SCOPE
from engram.forgetting.forget import forget, preview
from engram.model.fields import FactType
from engram.model.requests import EditRequest, ForgetRequest
from engram.operations.conflicts import open_conflicts, resolve
from engram.operations.editing import edit_fact
from engram.operations.listing import list_facts
from engram.runtime.search import find
from engram.service.chores import append_analytics
from engram.service.guard import NO_TELEMETRY
from engram.service.page import lookups
from engram.service.page.charts import charts
from engram.service.page.visitors import VISIT_SECONDS, SignedOut, Visitors
from engram.service.status import Service, TheEngine
from engram.storage.lance import where

_FOLDER = Path(__file__).with_name("templates")
_TEMPLATES = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self';"
    " frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_page(service: Service, visitors: Visitors) -> FastAPI:
    """To be mounted at /ui."""
    page = FastAPI(
        openapi_url=None,
        telemetry=NO_TELEMETRY,
        exception_handlers=dict.fromkeys((EngramError, ValidationError, RequestValidationError), _failed),
    )
    page.state.service, page.state.visitors = service, visitors
    page.include_router(_open)
    page.include_router(_signed_in, dependencies=[Depends(visitors.admit)])
    return page


_open, _signed_in = APIRouter(), APIRouter()


def _render(request: Request, template: str, **values: object) -> HTMLResponse:
    service: Service = request.app.state.service

    def when(moment: datetime | float) -> str:
        moment = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
        return f"{moment.astimezone(service.engine.zone):%Y-%m-%d %H:%M}"

    shared: Mapping[str, object] = {
        "key": request.app.state.visitors.form_key(request),
        "prefect": service.prefect_url.removesuffix("/api"),
        "open_conflicts": len(service.engine.ledger.conflicts.all_open()),
        "when": when,
        "types": get_args(FactType),
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render({**shared, **values}), headers=_HEADERS)


async def _failed(_: Request, error: Exception) -> Response:
    status = 401 if isinstance(error, SignedOut) else 404 if isinstance(error, NotFound) else 400
    message = (
        str(error)
        if isinstance(error, EngramError)
        else "A field is empty, too long or unknown. Go back and change it."
    )
    return HTMLResponse(_TEMPLATES.get_template("failed.html").render(message=message), status, _HEADERS)


@_open.get("/style.css")
def style() -> FileResponse:
    return FileResponse(_FOLDER / "style.css")


@_open.get("/sign-in")
def sign_in(request: Request, code: str = "") -> Response:
    visitors: Visitors = request.app.state.visitors
    response = RedirectResponse("/ui/", 303, _HEADERS)
    response.set_cookie(visitors.cookie, visitors.sign_in(code), VISIT_SECONDS, path="/ui", httponly=True)
    return response


@_signed_in.get("/")
def memories(
    request: Request,
    engine: TheEngine,
    q: str = "",
    scope: str = OWNER_SCOPE,
    type: str = "",
    entity: str = "",
    cursor: str = "",
) -> Response:
    after = None
    if q.strip():
        wanted = where.all_of(where.equals(scope=scope), where.equals(type=type) if type else None)
        found = [hit.record.to_memory() for hit in find(engine, q, wanted, 50)]
    else:
        page = list_facts(engine, lookups.query_in(scope, type=type, entity=entity, cursor=cursor))
        found, after = page.results, page.next
    asked = {"q": q, "scope": scope, "type": type, "entity": entity}
    status = request.app.state.service.status()
    return _render(
        request,
        "memories.html",
        found=found,
        after=after,
        asked=asked,
        scopes=lookups.scopes(engine.memories),
        status=status,
    )


@_signed_in.get("/facts")
def facts_of_run(request: Request, engine: TheEngine, run: str) -> Response:
    return _render(
        request, "run.html", found=lookups.facts_of_run(engine.memories, engine.ledger, run), run=run
    )


@_signed_in.get("/memories/{memory_id}")
def memory(request: Request, engine: TheEngine, memory_id: str) -> Response:
    return _render(request, "memory.html", story=lookups.story_of(engine.memories, memory_id))


@_signed_in.post("/memories/{memory_id}/correct")
def correct(
    engine: TheEngine, memory_id: str, text: Annotated[str, Form(max_length=limits.FACT_CHARS)]
) -> Response:
    caller = lookups.caller_for(engine, lookups.record_of(engine.memories, memory_id))
    corrected = edit_fact(engine, caller, memory_id, EditRequest(text=text))
    return RedirectResponse(f"/ui/memories/{corrected.id}", 303)


@_signed_in.get("/memories/{memory_id}/forget")
def ask_to_forget(request: Request, engine: TheEngine, memory_id: str) -> Response:
    caller = lookups.caller_for(engine, lookups.record_of(engine.memories, memory_id))
    return _render(request, "forget.html", preview=preview(engine, caller, ForgetRequest(ids=[memory_id])))


@_signed_in.post("/memories/{memory_id}/forget")
def forget_memory(request: Request, engine: TheEngine, memory_id: str) -> Response:
    caller = lookups.caller_for(engine, lookups.record_of(engine.memories, memory_id))
    return _render(
        request, "forgotten.html", forgotten=forget(engine, caller, ForgetRequest(ids=[memory_id]))
    )


@_signed_in.get("/conflicts")
def conflicts(request: Request, engine: TheEngine) -> Response:
    scopes = dict.fromkeys(conflict.scope for conflict in engine.ledger.conflicts.all_open())
    return _render(
        request,
        "conflicts.html",
        conflicts=[c for scope in scopes for c in open_conflicts(engine.memories, engine.ledger, scope)],
    )


@_signed_in.post("/conflicts/{conflict_id}")
def resolve_conflict(
    engine: TheEngine, conflict_id: str, keep: Annotated[Literal["old", "new", "both"], Form()]
) -> Response:
    conflict = engine.ledger.conflicts.get(conflict_id)
    if conflict is None:
        raise NotFound("There is no such conflict. Reload the list.")
    resolve(
        engine,
        lookups.caller_for(engine, lookups.record_of(engine.memories, conflict.new)),
        conflict_id,
        keep,
    )
    return RedirectResponse("/ui/conflicts", 303)


@_signed_in.get("/sessions")
def sessions(request: Request, engine: TheEngine) -> Response:
    return _render(request, "sessions.html", periods=lookups.periods(engine.ledger))


@_signed_in.get("/sessions/{period_id}")
def told(request: Request, engine: TheEngine, period_id: str) -> Response:
    period = engine.ledger.sessions.find_period(period_id)
    if period is None:
        raise NotFound("There is no such session. Choose one from the list.")
    session = engine.ledger.sessions.get(period.session)
    return _render(request, "told.html", period=period, session=session, copies=copies_of(engine, period_id))


@_signed_in.get("/analytics")
def analytics(request: Request, engine: TheEngine) -> Response:
    append_analytics(engine)
    return _render(request, "analytics.html", charts=charts(engine))

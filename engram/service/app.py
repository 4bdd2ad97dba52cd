"""The HTTP application: its routes, and how their errors read."""

from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from engram.base.errors import AlreadyDone, BadInput, Forbidden, NotFound
from engram.pipeline.expiry import expire_due, is_expiry_due
from engram.service.guard import NO_TELEMETRY, Guard
from engram.service.page.app import create_page
from engram.service.page.visitors import Visitors
from engram.service.routes import (
    backup,
    conflicts,
    entities,
    forgetting,
    hosts,
    imports,
    mcp,
    memory,
    operation,
    page,
    refusals,
    relearning,
    tools,
)
from engram.service.status import Service

_ROUTERS = [
    memory.router,
    conflicts.router,
    entities.router,
    forgetting.router,
    relearning.router,
    refusals.router,
    backup.router,
    operation.router,
    page.router,
    tools.router,
    mcp.router,
    hosts.router,
    imports.router,
]
_PROBLEMS_SHOWN = 5
_STATUSES = {Forbidden: 403, NotFound: 404, AlreadyDone: 409}


def create_app(service: Service, token: str) -> FastAPI:
    app = FastAPI(
        title="Engram Flows",
        version=version("engram-flows"),
        docs_url=None,  # Those pages load their scripts from the network.
        redoc_url=None,
        telemetry=NO_TELEMETRY,
        middleware=[Middleware(Guard, token=token, engine=service.engine)],
        dependencies=[Depends(_catch_up)],
        exception_handlers={
            RequestValidationError: _invalid,
            BadInput: _refused,
            404: _unrouted,
            405: _unrouted,
        },
    )
    app.state.service, app.state.visitors = service, Visitors()
    app.mount("/ui", create_page(service, app.state.visitors))
    for router in _ROUTERS:
        app.include_router(router)
    return app


async def _catch_up(request: Request) -> None:
    """A machine that slept through midnight can be asked before the chores have had their turn."""
    engine = request.app.state.service.engine
    if is_expiry_due(engine.cache, engine.zone):
        with suppress(Exception):  # The chore names the problem, and the request may not need the store.
            await run_in_threadpool(expire_due, engine)


async def _refused(_: Request, error: BadInput) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 400))


async def _unrouted(_: Request, error: HTTPException) -> JSONResponse:
    detail = "There is no such route or id, or not with this method. Look it up in /openapi.json."
    return JSONResponse({"detail": detail}, error.status_code, error.headers)


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    """Names each field, and quotes none of the input."""
    problems = "; ".join(map(_problem, error.errors()[:_PROBLEMS_SHOWN]))
    detail = f"{problems}. Nothing was changed; correct that and try again."
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)


def _problem(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "json_invalid":
        return f"body: not valid JSON at character {problem['loc'][-1]}"
    path = list(problem["loc"][1:])
    if path[:1] in (["one"], ["many"]):  # The branches of a union are in the path, but are no fields.
        place = int(path.pop(0) == "many")
        del path[place : place + 1]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"].startswith("union_tag"):
        path.append("type")
        expected = problem["ctx"].get("expected_tags")
        message = f"must be one of {expected}" if expected else "Field required"
    elif problem["type"] in ("too_short", "string_too_short") and problem["ctx"]["min_length"] == 1:
        message = "must not be empty"
    elif problem["type"] == "extra_forbidden":
        message = "there is no such field"
    return f"{'.'.join(str(part)[:80] for part in path) or 'body'}: {message}"

"""The memory page: rendered on the server, with one small script, and nothing loaded from elsewhere."""

from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from engram.base.errors import BadInput, EngramError, NotFound
from engram.runtime.failures import as_work_error
from engram.service.guard import NO_TELEMETRY
from engram.service.page import analytics, browsing, changing, home, sessions, upkeep
from engram.service.page.view import HEADERS, TEMPLATES
from engram.service.page.visitors import VISIT_SECONDS, SignedOut, Visitors
from engram.service.status import Service

_FAILURES = (EngramError, ValidationError, RequestValidationError, HTTPException, Exception)
_open = APIRouter()


def create_page(service: Service, visitors: Visitors) -> FastAPI:
    """To be mounted at /ui."""
    page = FastAPI(
        openapi_url=None, telemetry=NO_TELEMETRY, exception_handlers=dict.fromkeys(_FAILURES, _failed)
    )
    page.state.service, page.state.visitors = service, visitors
    page.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    page.include_router(_open)
    for module in (home, browsing, changing, sessions, analytics, upkeep):
        page.include_router(module.router)
    return page


@_open.get("/sign-in")
def sign_in(request: Request, code: str = "") -> Response:
    visitors: Visitors = request.app.state.visitors
    response = RedirectResponse("/ui/", 303, HEADERS)
    secret = visitors.sign_in(code)
    response.set_cookie(visitors.cookie, secret, VISIT_SECONDS, path="/ui", httponly=True)
    return response


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, SignedOut):
        status, title, message = 401, "Sign in to see your memory", str(error)
    elif isinstance(error, NotFound):
        status, title, message = 404, "Nothing here", str(error)
    elif isinstance(error, HTTPException):
        status, title, message = error.status_code, "Nothing here", "There is no such page."
    elif isinstance(error, BadInput):
        status, title, message = 400, "Not done", str(error)
    elif isinstance(error, ValidationError | RequestValidationError):
        status, title, message = 400, "Not done", "A field is empty, too long or unknown."
    else:
        status, title, message = 503, "That did not work", str(as_work_error(error))
    sender = request.headers.get("referer", "") if request.method == "POST" else ""
    back = request.query_params.get("back") or sender.removeprefix(str(request.base_url.replace(path="")))
    text = TEMPLATES.get_template("failed.html").render(
        title=title, message=message, signed_out=status == 401, back=back if back.startswith("/ui/") else ""
    )
    return HTMLResponse(text, status, HEADERS)

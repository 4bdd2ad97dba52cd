"""The way from the API's token to the memory page."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse

from engram.service.status import TheEngine

router = APIRouter(include_in_schema=False)


@router.get("/")
def root() -> RedirectResponse:
    return RedirectResponse("/ui/")


@router.post("/sign-in-links")
def new_link(request: Request, engine: TheEngine) -> dict[str, str]:
    return {"url": f"{engine.url}/ui/sign-in?code={request.app.state.visitors.new_link()}"}

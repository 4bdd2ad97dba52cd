"""Operating the service."""

from typing import Annotated

from fastapi import APIRouter, Body

from engram.base import limits
from engram.base.hook_names import Hook
from engram.model import Status
from engram.model.answers import Results
from engram.model.fields import Name
from engram.operations.pauses import pause_hook, resume_hook
from engram.operations.repair import tend_stores
from engram.operations.switches import HookState
from engram.runtime.failures import as_work_error
from engram.service.chores import append_analytics
from engram.service.status import TheEngine, TheService
from engram.settings import HooksSettings
from engram.text.chunks import clip

router = APIRouter()

_TEXT_CHARS = 80


@router.get("/health")
async def health() -> dict[str, bool]:
    """Needs no token, and says only that the service answers."""
    return {"ok": True}


@router.get("/v1/status")
def status(service: TheService) -> Status:
    """Whether work is getting done, and what stands in its way."""
    try:
        return service.status()
    except Exception as caught:
        if as_work_error(caught).code != "damaged":
            raise
    tend_stores(service.engine, thorough=True)
    return service.status()


@router.post("/stores/check", include_in_schema=False)
def check_stores(engine: TheEngine) -> None:
    """Read every store through, and mend what can be mended without asking."""
    tend_stores(engine, thorough=True)


@router.post("/work/retry", include_in_schema=False)
def retry(engine: TheEngine) -> dict[str, int]:
    return {"retried": engine.ledger.work.retry(failed_too=True)}


@router.get("/hooks", include_in_schema=False)
def list_hooks(service: TheService) -> Results[HookState]:
    return Results[HookState](results=service.hooks())


@router.post("/hooks/{hook}/pause", include_in_schema=False)
def pause(engine: TheEngine, hook: Hook) -> dict[str, bool]:
    pause_hook(engine.ledger, hook)
    return {"paused": True}


@router.post("/hooks/{hook}/resume", include_in_schema=False)
def resume(engine: TheEngine, hook: Hook) -> dict[str, bool]:
    resume_hook(engine.ledger, hook)
    return {"paused": False}


@router.post("/hooks/{hook}", include_in_schema=False)
def switch_hook(engine: TheEngine, hook: Hook, on: bool) -> dict[str, bool]:
    """For the running service. The command writes the setting."""
    others = [name for name in engine.settings.hooks.disabled if name != hook]
    engine.settings.hooks = HooksSettings(disabled=others if on else [*others, hook])
    return {"enabled": on}


@router.post("/analytics/append", include_in_schema=False)
def append_now(engine: TheEngine) -> None:
    """Write the waiting analytics rows, so that a reader of the file sees them."""
    append_analytics(engine)


@router.post("/analytics/texts", include_in_schema=False)
def texts_of(
    engine: TheEngine, ids: Annotated[list[Name], Body(max_length=limits.RESULTS)]
) -> dict[str, str]:
    """How each of these memories begins, if it is still stored."""
    return {key: clip(record.text, _TEXT_CHARS) for key, record in engine.memories.get(ids).items()}

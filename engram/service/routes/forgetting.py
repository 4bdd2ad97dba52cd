"""Forgetting."""

from fastapi import APIRouter

from engram.forgetting.forget import forget, preview
from engram.forgetting.preview import Preview
from engram.model import Forgotten
from engram.model.requests import ForgetRequest
from engram.runtime.callers import locate
from engram.service.access import ToWrite
from engram.service.status import TheEngine

router = APIRouter()


@router.post("/v1/forget")
def forget_memories(access: ToWrite, request: ForgetRequest) -> Forgotten:
    """Answers once the text is in no file that Engram wrote."""
    engine, request = access.check(request)
    return forget(engine, locate(engine, request.session), request)


@router.post("/forget/preview", include_in_schema=False)
def preview_forgetting(engine: TheEngine, request: ForgetRequest) -> Preview:
    return preview(engine, locate(engine, request.session), request)

"""What `engram ingest` sends and asks. The command reads large files, so that the service stays small."""

from fastapi import APIRouter

from engram.hooks import imports
from engram.service.status import TheEngine
from engram.sources.parts import Import, Progress, ProgressRequest, Queued, WorkspaceImport

router = APIRouter(prefix="/imports", include_in_schema=False)


@router.post("/parts", status_code=202)
def queue_part(engine: TheEngine, request: Import) -> Queued:
    return imports.queue_part(engine, request.part, request.options)


@router.post("/workspaces", status_code=202)
def queue_workspace(engine: TheEngine, request: WorkspaceImport) -> Queued:
    return imports.queue_workspace(engine, request)


@router.post("/progress")
def progress(engine: TheEngine, request: ProgressRequest) -> Progress:
    return imports.progress(engine, request)

"""Operating the service."""

from fastapi import APIRouter

from engram.model import Status
from engram.service.status import TheEngine, TheService

router = APIRouter()


@router.get("/health")
async def health() -> dict[str, bool]:
    """Needs no token, and says only that the service answers."""
    return {"ok": True}


@router.get("/v1/status")
def status(service: TheService) -> Status:
    """Whether work is getting done, and what stands in its way."""
    return service.status()


@router.post("/work/retry", include_in_schema=False)
def retry(engine: TheEngine) -> dict[str, int]:
    return {"retried": engine.ledger.work.retry(failed_too=True)}

"""What the OpenClaw plugin and `engram doctor` ask of the service."""

from fastapi import APIRouter

from engram.base.errors import NotFound
from engram.hosts.chat_status import chat_status
from engram.hosts.checks import Check
from engram.hosts.probes import probe_models
from engram.inference.llm.host_models import Registration
from engram.model import Session
from engram.model.fields import Input
from engram.model.session import OWNER
from engram.service.status import TheEngine, TheService

router = APIRouter(prefix="/hosts", include_in_schema=False)


class StatusRequest(Input):
    session: Session


@router.post("/models")
def register_models(engine: TheEngine, registration: Registration) -> dict[str, list[str]]:
    """Registers the plugin's model endpoints, and returns the owner's sender ids."""
    engine.models.host_models.accept(registration)
    engine.ledger.work.model_answered()
    return {"owner_ids": engine.settings.owner.ids}


@router.post("/status")
def status_for_chat(service: TheService, request: StatusRequest) -> dict[str, str]:
    session = request.session
    if service.engine.user(session.user) != OWNER or session.group or session.parent:
        raise NotFound("The status is for the owner alone. Ask in the owner's private chat.")
    return {"text": chat_status(service.engine, service.status(), session.agent)}


@router.post("/probes")
def probe(engine: TheEngine) -> list[Check]:
    return probe_models(engine.models)

"""Facts that cannot both be current."""

from typing import Annotated

from fastapi import APIRouter, Query

from engram.domain.scope import scope_of
from engram.model import Conflict
from engram.model.answers import Results
from engram.model.requests import ResolveRequest, ScopeQuery
from engram.operations.conflicts import open_conflicts, resolve
from engram.runtime.callers import locate
from engram.service.access import ToRead, ToWrite

router = APIRouter(prefix="/v1")


@router.get("/conflicts")
def list_conflicts(access: ToRead, query: Annotated[ScopeQuery, Query()]) -> Results[Conflict]:
    """A user's or group's open conflicts, oldest first."""
    engine, query = access.check(query)
    return Results[Conflict](
        results=open_conflicts(engine.memories, engine.ledger, scope_of(engine.user(query.user), query.group))
    )


@router.post("/conflicts/{id}/resolve")
def resolve_conflict(access: ToWrite, id: str, request: ResolveRequest) -> Conflict:
    """Keep the old fact, the new one or both. The other is superseded, and stays as history."""
    engine, request = access.check(request)
    return resolve(engine, locate(engine, request.session), id, request.keep)

"""What a language model wrote and our checks refused, for `engram refused`."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from engram.domain.refusals import COUNTER, REASONS, Refusals, Refused, reason_of
from engram.domain.scope import scope_of
from engram.model.requests import ScopeQuery
from engram.service.status import TheEngine
from engram.storage.lance import where

router = APIRouter(include_in_schema=False)


class RefusalsQuery(ScopeQuery):
    limit: int = Field(default=50, ge=1, le=1_000)


@router.get("/refusals")
def list_refusals(engine: TheEngine, query: Annotated[RefusalsQuery, Query()]) -> Refusals:
    scope = scope_of(engine.user(query.user), query.group)
    notes = engine.notes.select(where.equals(scope=scope, kind="refused"))
    newest = sorted(notes, key=lambda note: note.at, reverse=True)[: query.limit]
    return Refusals(
        counts={
            reason: count for reason in REASONS if (count := engine.ledger.marks.count(COUNTER + reason))
        },
        results=[
            Refused(text=note.text, reason=reason_of(note), explanation=REASONS[reason_of(note)], at=note.at)
            for note in newest
        ],
    )

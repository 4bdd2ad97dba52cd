"""Putting things in and getting them out."""

from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import Discriminator, Field, Tag

from engram.base import limits
from engram.context.build import build_context
from engram.model import Accepted, Changes, Context, Event, FactPage, Memory, SessionInfo
from engram.model.answers import Results
from engram.model.requests import (
    ContextRequest,
    EditRequest,
    FactQuery,
    RecallRequest,
    RememberRequest,
    SessionQuery,
)
from engram.operations import listing
from engram.operations.editing import edit_fact
from engram.operations.intake import accept
from engram.operations.remember import remember
from engram.runtime.callers import locate, locate_to_read
from engram.runtime.search import recall
from engram.service.access import ToRead, ToWrite
from engram.service.status import TheEngine, TheLag

router = APIRouter(prefix="/v1")

_OneOrMany = Annotated[
    Annotated[Event, Tag("one")]
    | Annotated[list[Event], Field(max_length=limits.EVENTS, fail_fast=True), Tag("many")],
    Discriminator(lambda body: "many" if isinstance(body, list) else "one"),
]


# These three are async because FastAPI sends a plain function's answer through a second thread to check it.
@router.post("/events", status_code=202)
async def send_events(access: ToWrite, lag: TheLag, events: Annotated[_OneOrMany, Body()]) -> Accepted:
    """One event or a list. All are on disk when this answers."""
    engine, checked = access.check_events(events if isinstance(events, list) else [events])
    return await lag.answer(accept, engine, checked)


@router.post("/context")
async def get_context(access: ToRead, lag: TheLag, request: ContextRequest) -> Context:
    """The blocks to put into the system prompt and into this turn."""
    return await lag.answer(build_context, *access.check(request))


@router.post("/recall")
async def recall_memories(access: ToRead, lag: TheLag, request: RecallRequest) -> Results[Memory]:
    """Facts and messages, best first."""
    engine, request = access.check(request)

    def find() -> list[Memory]:
        caller = locate_to_read(engine, request.session)
        return recall(engine, caller, **request.model_dump(exclude={"session"}))

    return Results[Memory](results=await lag.answer(find))


@router.post("/facts")
def store_fact(access: ToWrite, request: RememberRequest) -> Memory:
    """Store one statement as the user's own words."""
    engine, request = access.check(request)
    return remember(engine, locate(engine, request.session), **request.model_dump(exclude={"session"}))


@router.patch("/facts/{id}")
def change_fact(access: ToWrite, id: str, request: EditRequest) -> Memory:
    """Pin, expire or move a fact. A new `text` answers with a new fact, which supersedes this one."""
    engine, request = access.check(request)
    return edit_fact(engine, locate(engine, request.session), id, request)


@router.get("/facts")
def list_facts(access: ToRead, query: Annotated[FactQuery, Query()]) -> FactPage:
    """A user's or group's facts, newest first."""
    return listing.list_facts(*access.check(query))


@router.get("/sessions/{id:path}")
def get_session(access: ToRead, id: str, query: Annotated[SessionQuery, Query()]) -> SessionInfo:
    """A session's last summary, and a subagent's handoff."""
    engine, query = access.check(query)
    return listing.session_info(engine, id, query)


@router.get("/changes")
def list_changes(engine: TheEngine, since: Annotated[int, Query(ge=0, lt=2**63)] = 0) -> Changes:
    """Which facts changed, in order. Pass `next` as `since` to go on."""
    changes = engine.ledger.changes.since(since, limits.RESULTS)
    return Changes(results=changes, next=changes[-1].seq if changes else since)

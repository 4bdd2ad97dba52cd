"""What a session was told, or would be, line by line and with the reason for each."""

import json
from dataclasses import dataclass, replace
from datetime import datetime

from engram.context.continuity import continuity
from engram.context.copies import copies_of, is_stable, messages_before
from engram.context.query import ContextQuery
from engram.context.recalled import compose_recalled
from engram.context.render import Rendered
from engram.context.stable import compose_stable
from engram.domain.note import Note, Why
from engram.domain.record import Record
from engram.domain.scope import Scope
from engram.model import Session
from engram.model.requests import ContextRequest
from engram.model.session import OWNER
from engram.runtime.blocks import Block
from engram.runtime.callers import caller_of
from engram.runtime.engine import Engine
from engram.runtime.episodes import episodes_of
from engram.storage.ledger.sessions import Period, SessionRow

_FRAME = slice(2, -1)
"""A block's lines without its element and its preface."""


@dataclass(frozen=True)
class Line:
    text: str
    """Empty where something has been forgotten since."""
    is_heading: bool = False
    why: Why | None = None
    score: float | None = None
    memory: Record | None = None


@dataclass(frozen=True)
class Told:
    is_stable: bool
    at: datetime
    text: str
    lines: list[Line]
    message: Record | None = None
    """The user's message that it came with, once the host has reported that turn."""


def told_to(engine: Engine, period: Period, start: int, limit: int) -> tuple[list[Told], int]:
    """Some of a period's blocks, oldest first, and how many it has."""
    copies = copies_of(engine, period.id)
    # A host may ask for context and never send the turn, so a message belongs to the last block before it.
    last = {
        seq: copy.key for copy in copies if not is_stable(copy) and (seq := messages_before(copy)) is not None
    }
    some = copies[start : start + limit]
    shown = {copy.key for copy in some}
    places = {seq + 1: key for seq, key in last.items() if key in shown}
    said = episodes_of(engine.memories, period.id, min(places) - 1, max(places)) if places else []
    messages = {places[each.seq]: each for each in said if each.seq in places and each.role == "user"}
    blocks = [
        replace(told, message=messages.get(copy.key))
        for copy, told in zip(some, _explained(engine, some), strict=True)
    ]
    return blocks, len(copies)


def would_be_told(engine: Engine, scope: Scope, agent: str, project: str | None, message: str) -> list[Told]:
    """The two blocks of a new session's first message. Nothing is registered, counted or marked as asked."""
    if not engine.settings.agent(agent).enabled:
        return []
    session = SessionRow("", "", agent, scope, scope.user or OWNER, project, False, None, None)
    request = ContextRequest(session=Session(id="trial", agent=agent), query=message)
    period = engine.ledger.sessions.new_period(session, scope)
    query = ContextQuery(engine, request, caller_of(engine, session), period)

    def as_note(name: str, block: Rendered) -> Note:
        return Note(
            kind="told",
            key=f"/{name}",
            scope=scope,
            text=block.text,
            evidence=block.ids,
            reasons=block.reasons,
        )

    seq, before = engine.ledger.changes.position(), continuity(query)
    period.unfinished = json.dumps(before.unfinished)
    stable = as_note("stable", compose_stable(query, before))
    budget = engine.settings.context.recalled_chars
    recalled = compose_recalled(query, Block(stable, seq, saved=False), stable.text, budget).block
    return _explained(engine, [stable, as_note("recalled", recalled)])


def _explained(engine: Engine, copies: list[Note]) -> list[Told]:
    memories = engine.memories.get(
        key for copy in copies for reason in copy.reasons for key in reason.ids[:1]
    )

    def lines_of(copy: Note) -> list[Line]:
        lines = [Line(text.removeprefix("## "), text.startswith("## ")) for text in copy.text.split("\n")]
        for reason in copy.reasons:
            memory = memories.get(reason.ids[0]) if reason.ids else None
            lines[reason.line] = replace(
                lines[reason.line], why=reason.why, score=reason.score, memory=memory
            )
        return lines[_FRAME]

    return [Told(is_stable(copy), copy.at, copy.text, lines_of(copy)) for copy in copies]

"""Drops the turn that asked to forget something: it repeats the text, and arrives after the forgetting."""

import re
from datetime import UTC, datetime

from pydantic import BaseModel

from engram.base import clock
from engram.base.ids import derive_id
from engram.domain.record import Record
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.runtime.ignored import requests_of
from engram.runtime.tombstones import Tombstones, hasher_of, save_tombstones, tombstones_of
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.ledger import Ledger
from engram.text.languages import regex

_MARK = "asked-to-forget:"
_ANSWER_MARK = "answer-to-forget:"
_LONGEST_TURN_SECONDS = 15 * 60
_REQUEST = regex("(?!<forgetting.not_a_request>)<forgetting.forget>", re.I)
_REMOVAL = regex("<forgetting.remove>", re.I)


class _Request(BaseModel):
    session: str
    user: str
    at: float


def asks_to_forget(text: str) -> bool:
    return bool(_REQUEST.search(text))


def expect_requesting_turn(engine: Engine, caller: Caller) -> None:
    request = _Request(session=caller.session.id, user=caller.user, at=clock.timestamp())
    engine.ledger.marks.set(_MARK + engine.scope(caller.session.root_scope), request.model_dump_json())


def unanswered_request(memories: Memories, caller: Caller) -> Record | None:
    """The stored prompt that asks to forget, if it is still unanswered. Claude Code reports it early."""
    since = datetime.fromtimestamp(clock.timestamp() - _LONGEST_TURN_SECONDS, UTC)
    own = where.equals(scope=caller.scope, kind="episode", agent=caller.agent, imported=False)
    recent = memories.select(where.all_of(own, where.between("said_at", since, None)))
    last = {episode.thread: episode for episode in sorted(recent, key=lambda episode: episode.seq)}
    requests = [e for e in last.values() if e.sender == caller.user and asks_to_forget(e.text)]
    return max(requests, key=lambda episode: episode.said_at, default=None)


def expect_answer(ledger: Ledger, request: Record) -> None:
    ledger.marks.set(_ANSWER_MARK + derive_id(request.scope, request.session), str(clock.timestamp()))


def _is_expected_answer(ledger: Ledger, caller: Caller, prompts: list[Record]) -> bool:
    key = _ANSWER_MARK + derive_id(caller.scope, caller.session.id)
    if (asked_at := ledger.marks.get(key)) is None:
        return False
    ledger.marks.delete(key)
    return not prompts and clock.timestamp() < float(asked_at) + _LONGEST_TURN_SECONDS


def without_forgotten(
    engine: Engine, caller: Caller, episodes: list[Record], ended: datetime | None
) -> list[Record]:
    """What may be kept of a turn. Checked on arrival, so the rest never reaches the ledger."""
    tombstones = Tombstones(engine)
    if not tombstones.exist:
        return episodes
    prompts = [episode for episode in episodes if episode.origin == "user"]
    asks_again = any(asks_to_forget(p.text) and tombstones.blocks(caller.scope, p.text) for p in prompts)
    is_answer = _is_expected_answer(engine.ledger, caller, prompts)
    if is_answer or (prompts and (_is_expected_request(engine, caller, episodes, ended) or asks_again)):
        hasher = hasher_of(engine.ledger)
        # A request to leave the topic out from now on stays, without the rest of its message.
        asked = {prompt.id: "\n".join(each.words for each in requests_of(prompt)) for prompt in prompts}
        stones = [stone for e in episodes if not asked.get(e.id) for stone in tombstones_of(hasher, e)]
        save_tombstones(engine.ledger, caller.scope, stones, clock.timestamp())
        return [
            prompt.model_copy(update={"text": asked[prompt.id]}) for prompt in prompts if asked[prompt.id]
        ]
    return [kept for episode in episodes if (kept := tombstones.admit(episode))]


def _is_expected_request(
    engine: Engine, caller: Caller, episodes: list[Record], ended: datetime | None
) -> bool:
    marks, key = engine.ledger.marks, _MARK + engine.scope(caller.session.root_scope)
    if (saved := marks.get(key)) is None:
        return False
    request = _Request.model_validate_json(saved)
    end = ended.timestamp() if ended else clock.timestamp()
    if request.user != caller.user or min(end, clock.timestamp()) > request.at + _LONGEST_TURN_SECONDS:
        return False
    # A tool that is served over MCP cannot tell which session it was called from.
    found = any(asks_to_forget(episode.text) for episode in episodes if episode.origin == "user")
    is_same_session = request.session == caller.session.id
    if is_same_session and not found:
        began = episodes[0].said_at.timestamp()
        was_under_way = request.at - _LONGEST_TURN_SECONDS < began < request.at - (began % 1 == 0) <= end
        found = was_under_way or any(_REMOVAL.search(episode.text) for episode in episodes)
    if found or (is_same_session and end >= request.at):
        marks.delete(key)
    return found

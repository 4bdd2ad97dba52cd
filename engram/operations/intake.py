"""Accepting events: each is cleaned, scoped and turned into work, and all are on disk before the answer."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import assert_never

from engram.base import clock, limits
from engram.base.batching import batched
from engram.base.hook_names import Hook
from engram.base.ids import derive_id
from engram.domain.outcome import NewWork
from engram.domain.payloads import Capture, HandOff
from engram.domain.record import Episode, Record
from engram.forgetting.requesting_turn import without_forgotten
from engram.hooks import ingest_bookmarks as bookmarks
from engram.hooks.external import Destination
from engram.hooks.ingest_research import report_record, research_work
from engram.hooks.remember_tool_error import tool_work
from engram.hooks.sync_workspace import notice_changes
from engram.model import (
    Accepted,
    AgentEnd,
    AgentSpawn,
    Bookmarks,
    Event,
    Message,
    ResearchComplete,
    SessionEnd,
    ToolResult,
    Turn,
)
from engram.runtime.callers import Caller, is_incognito, locate
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW, clean, split_message
from engram.runtime.periods import active_period, close_period, observe_so_far, summarize_so_far
from engram.settings import Settings
from engram.storage.ledger.sessions import Period
from engram.storage.ledger.work import RUN_WEIGHT
from engram.text.chunks import clip
from engram.text.wrappers import is_machine_text
from engram.understanding.tool_errors.signatures import call_text, excerpt

_TASK_CHARS = 4_000
_ITEMS_AT_ONCE = 5_000
"""Messages and bookmarks in one transaction, which every other request waits for."""
_PIECES_AT_ONCE = 100
_LAST_PIECES = 5
"""The next turn is read beside these."""
_HOOK_OF: dict[str, Hook] = {
    "turn": "capture",
    "session_end": "summarize-session",
    "agent_spawn": "hand-off",
    "agent_end": "merge-back",
    "tool_result": "remember-tool-error",
    "research_complete": "ingest-research",
    "bookmarks": "ingest-bookmarks",
}


def accept(engine: Engine, events: Sequence[Event]) -> Accepted:
    new = sum(_accept_together(engine, some) for some in _transactions(events))
    if any(isinstance(event, SessionEnd) for event in events):
        notice_changes(engine)  # The next session may begin at once, and is to know what this one wrote down.
    return Accepted(accepted=new, duplicates=len(events) - new)


def _transactions(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    start = items = 0
    for index, event in enumerate(events):
        size = len(
            event.messages if isinstance(event, Turn) else event.items if isinstance(event, Bookmarks) else ()
        )
        if items and items + size > _ITEMS_AT_ONCE:
            yield events[start:index]
            start, items = index, 0
        items += size
    yield events[start:]


def _accept_together(engine: Engine, events: Sequence[Event]) -> int:
    """Returns how many were new."""
    # Long texts take a while to clean, so that is done before the ledger is locked.
    cleaned = [_cleaned(event) for event in events]
    new = 0
    with engine.ledger.transaction():
        for event in cleaned:
            if engine.ledger.marks.first_sight(derive_id("event", event.id)):
                new += 1
                if reason := _reason_to_skip(engine.settings, event) or _queue(engine, event):
                    engine.ledger.count_skip(_HOOK_OF[event.type], reason)
    return new


def _cleaned(event: Event) -> Event:
    changes: dict[str, object] = {"at": event.at or clock.now()}
    match event:
        case Turn():
            spoken = [message for message in event.messages if not is_machine_text(message.content)]
            had_prompt, has_prompt = (
                any(m.role == "user" for m in some) for some in (event.messages, spoken)
            )
            if event.session.parent is None and had_prompt and not has_prompt:
                changes["trigger"] = "internal" if event.trigger == "user" else event.trigger
            changes["messages"] = [
                message.model_copy(update={"content": clean(message.content)}) for message in spoken
            ]
        case AgentSpawn():
            changes["task"] = clip(clean(event.task), _TASK_CHARS)
        case AgentEnd():
            changes["result"] = clean(event.result or "")
        case ResearchComplete():
            changes |= {"text": clean(event.text), "title": event.title and clean(event.title)}
        case Bookmarks():
            changes["items"] = [bookmarks.redacted(item) for item in event.items]
        case ToolResult():
            changes |= {"input": call_text(event.input), "output": "" if event.ok else excerpt(event.output)}
    return event.model_copy(update=changes)


def _reason_to_skip(settings: Settings, event: Event) -> str | None:
    if is_incognito(event.session.id):
        return "incognito"
    if not settings.agent(event.session.agent).enabled:
        return "agent_disabled"
    return None


def _queue(engine: Engine, event: Event) -> str | None:
    """Returns the reason if the event is skipped."""
    caller = locate(engine, event.session, as_child=isinstance(event, AgentSpawn | AgentEnd))
    match event:
        case Turn():
            return _turn(engine, event, caller)
        case SessionEnd():
            return _session_end(engine, event, caller)
        case AgentSpawn():
            return _agent_spawn(engine, event, caller)
        case AgentEnd():
            return _agent_end(engine, event, caller)
        case ToolResult():
            return _tool_result(engine, event, caller)
        case ResearchComplete():
            return _research(engine, event, caller)
        case Bookmarks():
            return _bookmarks(engine, event, caller)
        case _:
            assert_never(event)


def _turn(engine: Engine, event: Turn, caller: Caller) -> str | None:
    # No person starts a child's turn, so hosts may well call it internal.
    if event.trigger != "user" and not (caller.session.is_child and event.trigger == "internal"):
        return event.trigger
    if not engine.settings.runs("capture"):
        return "disabled"
    episodes = _new_episodes(engine, event, event.messages, caller)
    if not episodes:
        return "nothing_new"
    period = active_period(engine, caller)
    _capture(engine, period, episodes)
    # Claude Code reports a prompt and its answer apart, and they are one turn.
    if caller.session.is_child or any(message.role == "user" for message in event.messages):
        period.turns += 1
        if not caller.session.is_child and period.turns % engine.settings.observer.every_n_turns == 0:
            observe_so_far(engine, period)
    engine.ledger.sessions.save_period(period)
    return None


def _new_episodes(engine: Engine, event: Event, messages: Sequence[Message], caller: Caller) -> list[Record]:
    episodes = []
    for index, message in enumerate(messages):
        identity = message.id or (event.id, index)
        episode_id = derive_id(caller.session.key, identity, message.role, message.content)
        if not message.content or (message.id and not engine.ledger.marks.first_sight(episode_id)):
            continue
        by_person = message.role == "user" and not caller.session.is_child
        whole = Episode(
            id=episode_id,
            text=message.content,
            scope=caller.scope,
            agent=caller.agent,
            project=caller.project,
            sender=caller.user if by_person else None,
            speaker=message.name or (caller.user if by_person else None),
            origin="user" if by_person else "agent",
            said_at=message.at or event.at or clock.now(),
            source_kind="conversation",
            session=caller.session.id,
            message=message.id,
            role=message.role,
        )
        episodes += split_message(whole)
    return without_forgotten(engine, caller, episodes, event.at)


def _capture(engine: Engine, period: Period, episodes: list[Record]) -> None:
    for episode in episodes:
        period.last_seq += 1
        episode.thread, episode.seq = period.id, period.last_seq
    for some, bulk in _capture_parts(episodes):
        work, weight = Capture(episodes=some), RUN_WEIGHT if bulk else len(some)
        engine.queue(
            NewWork.of("capture", work, scope=period.scope, thread=period.id, bulk=bulk, weight=weight)
        )


def _capture_parts(episodes: list[Record]) -> Iterator[tuple[list[Record], bool]]:
    """All but the end of a very long message is bulk work, in parts, so that other people go first."""
    if sum(OVERFLOW in episode.tags for episode in episodes) < _PIECES_AT_ONCE:
        yield episodes, False
        return
    for size, group in groupby(episodes[:-_LAST_PIECES], _bulk_size):
        some = list(group)
        yield from ((part, bool(size)) for part in batched(some, size or len(some)))
    yield episodes[-_LAST_PIECES:], False


def _bulk_size(episode: Record) -> int:
    """How many such pieces make one job, or 0 for live work. The classifier is slow on a user's first few."""
    if OVERFLOW in episode.tags:
        return _PIECES_AT_ONCE
    return int(episode.origin == "user" and len(episode.text) > limits.EPISODE_CHARS // 2)


def _session_end(engine: Engine, event: SessionEnd, caller: Caller) -> str | None:
    period = engine.ledger.sessions.last_period(caller.session.key)
    if period is None or period.closed_at is not None:
        return "nothing_new"
    if event.reason == "end":
        close_period(engine, period, "completed")
        return None
    if not caller.session.is_child:
        summarize_so_far(engine, period)
    period.stable_seq = None
    engine.ledger.sessions.save_period(period)
    return None


def _agent_spawn(engine: Engine, event: AgentSpawn, caller: Caller) -> str | None:
    sessions, child = engine.ledger.sessions, caller.session
    if not engine.ledger.marks.first_sight(derive_id("spawn", child.key)):
        return "nothing_new"
    if child.handoff is None:
        sessions.set_handoff(child.key, "open")
        sessions.save_period(active_period(engine, caller))  # Starts the timer for a child that never ends.
    parent = sessions.last_period(child.parent) if child.parent else None
    work = HandOff(child=child.key, task=event.task, parent_period=parent.id if parent else None)
    engine.queue(NewWork.of("hand-off", work, scope=caller.scope, thread=work.parent_period or child.key))
    return None


def _agent_end(engine: Engine, event: AgentEnd, caller: Caller) -> str | None:
    period = active_period(engine, caller)
    answer = Message(role="assistant", content=event.result or "")
    if episodes := _new_episodes(engine, event, [answer], caller):
        _capture(engine, period, episodes)
    close_period(engine, period, "completed" if event.ok else "failed", event.result)
    return None


def _tool_result(engine: Engine, event: ToolResult, caller: Caller) -> str | None:
    period = active_period(engine, caller)
    engine.ledger.sessions.save_period(period)
    if not event.ok:
        engine.ledger.activity.add("tool_failures", tool=event.tool)
    if not engine.settings.runs("remember-tool-error"):
        return "disabled"
    lessons = tool_work(engine.settings, engine.tool_watch, event, caller, period.id)
    for work in lessons:
        engine.queue(NewWork.of("remember-tool-error", work, scope=caller.scope, thread=period.id))
    return None if lessons else "nothing_new"


def _research(engine: Engine, event: ResearchComplete, caller: Caller) -> str | None:
    if not event.text:
        return "nothing_new"
    to = _destination(event, caller, report_record(caller.scope, event.text))
    engine.queue(research_work(event.text, event.title, to))
    return None


def _destination(event: Event, caller: Caller, record: str) -> Destination:
    return Destination(
        scope=caller.scope,
        agent=caller.agent,
        project=caller.project,
        session=caller.session.id,
        record=record,
        at=event.at or clock.now(),
    )


def _bookmarks(engine: Engine, event: Bookmarks, caller: Caller) -> str | None:
    to = _destination(event, caller, derive_id("event", event.id))
    items = [bookmarks.from_event(item) for item in event.items]
    engine.queue(*bookmarks.bookmark_work(items, to, fetch=engine.settings.ingest.fetch))
    return None if items else "nothing_new"

"""Retiring whatever still states the value of a fact that the user has just replaced."""

from collections.abc import Iterator

from engram.context.tasks import TASK_KINDS, project_of
from engram.domain.note import Note
from engram.domain.outcome import Edit, Outcome
from engram.domain.project import are_apart
from engram.domain.record import Record
from engram.runtime.engine import Engine
from engram.runtime.episodes import facts_drawn_from, saying_nothing_else
from engram.storage.lance import where
from engram.text.terms import terms
from engram.understanding.corrections.replaced import Replacement

_MENTIONS = 500


def retire_old_value(engine: Engine, old: Record, new: Record) -> Outcome:
    """Other facts of the user's are left alone: if they disagree with `new`, that is a conflict."""
    if old.origin == "external":
        return Outcome()
    change = Replacement(old, new)
    current = where.all_of(where.equals(scope=old.scope), where.CURRENT)
    sources = list(engine.memories.get(old.evidence, where.all_of(current, where.EPISODES)).values())
    replies = {(source.thread, source.seq + 1) for source in sources}
    rows = engine.memories.matching(terms(change.wrong or ""), current, _MENTIONS)
    mentions = [
        other
        for other in map(rows.record, range(len(rows)))
        if other.id not in (old.id, new.id) and _is_reached(engine, other, old)
    ]
    outcome = Outcome(notes=list(_tasks(engine, change)))
    # A message that gave another fact stays for an explicit recall. It is injected no more.
    others = [f for f in facts_drawn_from(engine.memories, sources) if f.is_current and f.id != old.id]
    needed = {key for fact in others for key in fact.evidence}
    stale = [message for message in saying_nothing_else(engine.memories, old) if message.id not in needed]
    for other in mentions:
        if other.is_summary:
            outcome.edit += _trimmed(other, change)
        elif other.role == "assistant" and (other.thread, other.seq) in replies:
            stale += [other] if change.is_mentioned_in(other.text) else []
        elif (other.origin == "agent" or other.kind == "episode") and other.id not in old.evidence:
            is_theirs = other.origin == "user" and not other.same_person(old)
            stale += [other] if not is_theirs and change.is_stated_in(other) else []
    outcome.edit += [Edit(id=other.id, status="superseded") for other in stale]
    return outcome


def _is_reached(engine: Engine, other: Record, old: Record) -> bool:
    is_apart = old.type != "profile" and are_apart(other.project, old.project)
    is_shared = engine.shared(other.model_copy(update={"agent_only": False}), old)
    return is_shared and not is_apart and other.origin != "external"


def _trimmed(summary: Record, change: Replacement) -> list[Edit]:
    lines = summary.text.splitlines()
    kept = [line for line in lines if not change.is_stated_in(summary.model_copy(update={"text": line}))]
    if kept == lines:
        return []
    return [Edit(id=summary.id, text="\n".join(kept)) if kept else Edit(id=summary.id, status="superseded")]


def _tasks(engine: Engine, change: Replacement) -> Iterator[Note]:
    old = change.old
    tasks = where.all_of(where.equals(scope=old.scope), where.one_of("kind", TASK_KINDS))
    for note in engine.notes.select(tasks):
        if not are_apart(project_of(note), old.project) and (text := change.in_task(note.text)) != note.text:
            yield note.model_copy(update={"text": text})

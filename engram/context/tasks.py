"""The current task and the suggested next step, of which each agent has one per scope and project."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime

from engram.base import clock
from engram.domain.note import Note, NoteKind
from engram.domain.payloads import HandOff
from engram.domain.project import are_apart
from engram.domain.record import Record
from engram.domain.scope import task_scope
from engram.runtime.engine import Engine
from engram.storage.access import Viewer
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.lance.notes import Notes
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.sessions import SessionRow
from engram.understanding.corrections import corrected_task
from engram.understanding.types import Findings

TASK_KINDS: tuple[NoteKind, ...] = ("current_task", "next_step")


def task_notes(findings: Findings, episodes: Sequence[Record]) -> list[Note]:
    """Notes for the task and next step that were found. A new or finished task clears the old step."""
    last = episodes[-1]
    key = json.dumps([last.scope, last.agent, last.project])
    texts = {"current_task": findings.current_task, "next_step": findings.next_step}
    return [
        Note(
            kind=kind,
            key=key,
            scope=last.scope,
            text=texts[kind] or "",
            evidence=[e.id for e in episodes],
            at=last.said_at,
        )
        for kind in TASK_KINDS
        if texts[kind] or findings.current_task is not None
    ]


def without_stale_tasks(notes: Notes, new: Sequence[Note]) -> list[Note]:
    """Drop the task notes that are older than the stored ones, as those of retried work can be."""
    keys = {note.key for note in new if note.kind in TASK_KINDS}
    stored = notes.select(where.one_of("key", keys)) if keys else []
    now, latest = clock.now(), dict.fromkeys(keys, datetime.min.replace(tzinfo=UTC))
    for note in (*stored, *new):
        if note.kind == "current_task" and note.at <= now:  # A wrong clock must not pin a task for ever.
            latest[note.key] = max(latest[note.key], note.at)
    return [note for note in new if note.kind not in TASK_KINDS or note.at >= latest[note.key]]


def project_of(note: Note) -> str | None:
    project: str | None = json.loads(note.key)[2]
    return project


def current_tasks(engine: Engine, scope: str, agent: str, project: str | None = None) -> dict[NoteKind, Note]:
    """The agent's latest task and next step in `project`, or in any project if none is given."""
    latest = {}
    notes = engine.notes.select(where.all_of(where.equals(scope=scope), where.one_of("kind", TASK_KINDS)))
    for note in sorted(notes, key=lambda note: note.at):
        _, its_agent, its_project = json.loads(note.key)
        is_ours = its_agent == agent and not are_apart(its_project, project)
        if is_ours and (note.text or note.kind == "next_step"):
            latest[note.kind] = note
    if latest:
        _apply_corrections(engine.memories, engine.viewer(scope, agent, project), list(latest.values()))
    return {kind: latest[kind] for kind in TASK_KINDS if kind in latest and latest[kind].text}


def _apply_corrections(memories: Memories, viewer: Viewer, notes: Sequence[Note]) -> None:
    """Corrects the notes as they are read, since a task may be noted after its correction."""
    has_value = where.all_of(where.FACTS, where.negate(where.equals(wrong=None)), where.NOT_WITHDRAWN)
    corrections = memories.select(where.all_of(viewer.injectable(), has_value))
    for correction in sorted(corrections, key=lambda correction: correction.said_at):
        for note in notes:
            if correction.said_at >= note.at or set(correction.evidence) & set(note.evidence):
                note.text = corrected_task(correction, note.text)


def task_of(notes: Notes, ledger: Ledger, child: SessionRow) -> str | None:
    """A child's task, stored or still queued. The ledger is read first, because work moves from there."""
    waiting = ledger.work.payloads("hand-off", scope=task_scope(child.id))
    if waiting:
        return HandOff.model_validate_json(waiting[0]).task
    note = notes.get("handoff_task", child.key)
    return note.text if note else None

"""Filling an empty home from an export: all of it, or nothing."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from engram.base import clock
from engram.base.errors import BadInput
from engram.context.workspace_files import rewrite
from engram.domain.note import RENDERINGS, Note
from engram.domain.record import Record
from engram.operations.backup.form import LEDGER_TABLES, Contents
from engram.operations.backup.reader import Row, check_export, read_export
from engram.runtime.engine import Engine
from engram.runtime.vectors import enrich_work
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.lance.notes import Notes
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.salvage import save_spare_tombstones
from engram.storage.spool import spool_event

IMPORT_MARK = "unfinished-import"
_ROWS_PER_WRITE = 2_000
_REPLACED = ("sessions", "periods", "told", "conflicts", "changes")
"""A home without memories has rows here too, left by requests that found nothing."""


def restore(engine: Engine, path: Path) -> Contents:
    with engine.writing:
        undo_unfinished_import(engine)
        _refuse_used(engine, stored_too=True)
        contents = check_export(path)
        engine.ledger.marks.set(IMPORT_MARK, clock.now().isoformat())
        try:
            ids = _fill_store(engine.memories, engine.notes, path)
            with engine.ledger.transaction():
                _refuse_used(engine, stored_too=False)  # A host may have reported a turn meanwhile.
                events = _fill_ledger(engine.ledger, path)
                _count_facts(engine.memories, engine.ledger)
                engine.queue(*enrich_work(ids, bulk=True, vectors_only=True))
                engine.ledger.marks.delete(IMPORT_MARK)
        finally:
            engine.drop_cache()  # What was read from the empty home no longer holds.
            undo_unfinished_import(engine)
        save_spare_tombstones(engine.home, engine.ledger.db)
        for event in events:
            spool_event(engine.home, event)
        for agent in engine.settings.agents:
            rewrite(engine, agent)
    engine.ledger.work.changed.set()
    return contents


def _count_facts(memories: Memories, ledger: Ledger) -> None:
    """Report the imported facts to the analytics, so that they agree with the store."""
    facts = memories.columns(["type", "source_kind"], where.FACTS).to_pylist()
    for (fact_type, source), count in Counter((fact["type"], fact["source_kind"]) for fact in facts).items():
        ledger.activity.add("fact_changes", op="added", type=fact_type, source=source, facts=count)


def undo_unfinished_import(engine: Engine) -> None:
    """Deletes what an interrupted import wrote: all records older than its start, when the home was empty."""
    with engine.writing:
        if (mark := engine.ledger.marks.get(IMPORT_MARK)) is None:
            return
        began = datetime.fromisoformat(mark)
        engine.memories.delete(engine.memories.ids(where.between("received_at", None, began)))
        engine.notes.delete(note.id for note in engine.notes.select(where.between("at", None, began)))
        engine.memories.scrub()
        engine.notes.scrub()
        engine.ledger.marks.delete(IMPORT_MARK)


def _refuse_used(engine: Engine, *, stored_too: bool) -> None:
    db = engine.ledger.db
    is_used = db.value("SELECT 1 FROM tombstones") or db.value("SELECT 1 FROM work WHERE scope IS NOT NULL")
    if stored_too:
        is_used = (
            is_used
            or engine.memories.count()
            or engine.notes.count(where.negate(where.one_of("kind", RENDERINGS)))
        )
    if is_used:
        raise BadInput(
            f"Nothing was imported: {engine.home.path} is not empty, and an import does not merge."
            " Set ENGRAM_HOME to a new folder, and import before you start the service there."
        )


def _fill_store(memories: Memories, notes: Notes, path: Path) -> list[str]:
    ids: list[str] = []
    records: list[Record] = []
    new_notes: list[Note] = []
    for _, value in read_export(path):
        if isinstance(value, Note):
            new_notes.append(value)
        elif isinstance(value, Record):
            ids.append(value.id)
            records.append(value)
        if len(records) == _ROWS_PER_WRITE:
            memories.put(records, {})
            records = []
    memories.put(records, {})
    notes.put(new_notes)
    memories.compact()
    return ids


def _fill_ledger(ledger: Ledger, path: Path) -> list[Row]:
    """Returns the events that were in the spool."""
    db = ledger.db
    for table in _REPLACED:
        db.run(f"DELETE FROM {table}")
    db.run("DELETE FROM work WHERE hook = 'session-start'")
    # A run that is under way here still knows its work by id.
    last_work = db.value("SELECT seq FROM sqlite_sequence WHERE name = 'work'") or 0
    events = []
    for kind, row in _rows(read_export(path)):
        if kind == "event":
            events.append(row)
            continue
        if kind == "work":
            row |= {"id": row["id"] + last_work, "rank": row["rank"] + last_work}
        names, slots = ", ".join(row), ", ".join("?" * len(row))
        db.run(f"INSERT OR REPLACE INTO {LEDGER_TABLES[kind]} ({names}) VALUES ({slots})", *row.values())
    return events


def _rows(entries: Iterable[tuple[str, Record | Note | Row]]) -> Iterable[tuple[str, Row]]:
    return ((kind, value) for kind, value in entries if isinstance(value, dict))

"""The writes of forgetting that no transaction covers. They are journalled first, so they can be resumed."""

from contextlib import suppress

from pydantic import BaseModel, JsonValue

from engram.base.errors import Unavailable
from engram.context.workspace_files import rewrite
from engram.domain.note import Note
from engram.domain.outcome import Outcome
from engram.domain.record import Record
from engram.forgetting.plan import Plan
from engram.forgetting.user_files import clear_backups
from engram.pipeline.staging import Staging
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error
from engram.runtime.vectors import enrich_work
from engram.storage.damage import erase_copies
from engram.storage.ledger.changes import NewChange
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.salvage import save_spare_tombstones

JOURNAL_MARK = "unfinished-forgetting"
_TOPIC = "forgetting"


class Journal(BaseModel):
    """The ids to remove and the text to keep. Applying it again is harmless."""

    remove: list[str]
    patches: dict[str, dict[str, JsonValue]]
    remove_notes: list[str]
    notes: list[Note]
    stale_periods: list[str]
    moot_conflicts: list[str]
    """Those that end because one of their facts is removed."""


def write_journal(engine: Engine, plan: Plan) -> None:
    """Saves the plan's writes in the ledger. Call it in the transaction that saves the tombstones."""
    disputed = {
        key for conflict in engine.ledger.conflicts.all_open() for key in (conflict.old, conflict.new)
    }
    removal = Outcome(remove=sorted(disputed & plan.removed.keys()))
    staging = Staging(engine, [removal])
    staging.apply(removal, again=False)
    staging.settle()
    patches = {key: _difference(before, after) for key, (before, after) in plan.changed.items()}
    for key, freed in staging.changed.items():
        patches.setdefault(key, {})["status"] = freed.status
    journal = Journal(
        remove=list(plan.removed),
        patches=patches,
        remove_notes=[note.id for note in plan.removed_notes],
        notes=plan.notes,
        stale_periods=[note.key for note in plan.removed_notes if note.kind == "stable"],
        moot_conflicts=staging.ended_conflicts,
    )
    engine.ledger.marks.set(JOURNAL_MARK, journal.model_dump_json())


def finish_forgetting(engine: Engine) -> None:
    """Does what the journal says, if there is one. A failure shows in status, and the journal stays."""
    with engine.writing:
        if (saved := engine.ledger.marks.get(JOURNAL_MARK)) is None:
            return
        try:
            _apply(engine, Journal.model_validate_json(saved))
        except Exception as caught:
            error = as_work_error(caught)
            engine.problems[_TOPIC] = f"Forgetting is not finished, and is tried again by itself. {error}"
            raise Unavailable(error.code, engine.problems[_TOPIC]) from None
        finally:
            engine.drop_cache()  # Whatever was read meanwhile may hold the text.
        engine.problems.pop(_TOPIC, None)


def resume_forgetting(engine: Engine) -> None:
    """Like `finish_forgetting`, for start-up and chores: a failure only shows in status."""
    if engine.ledger.marks.get(JOURNAL_MARK):
        with suppress(Unavailable):  # It is in status.
            finish_forgetting(engine)


def _apply(engine: Engine, journal: Journal) -> None:
    memories, ledger = engine.memories, engine.ledger
    stored = memories.get(journal.patches)
    patched = [Record.model_validate(stored[key].model_dump() | journal.patches[key]) for key in stored]
    reworded = [record for record in patched if "text" in journal.patches[record.id]]
    memories.delete(journal.remove)
    memories.put(patched, memories.vectors(stored.keys() - {record.id for record in reworded}))
    engine.notes.delete(journal.remove_notes)
    engine.notes.put(journal.notes)
    if journal.remove or patched or journal.remove_notes or journal.notes:
        with ledger.transaction():
            _announce(engine.ledger, journal, patched)
            engine.queue(*enrich_work([record.id for record in reworded], bulk=False, vectors_only=True))
    # Also when nothing is stored now: old versions hold what was replaced or merged away.
    memories.scrub()
    engine.notes.scrub()
    for agent in engine.settings.agents:
        rewrite(engine, agent)
    clear_backups(engine)
    erase_copies(engine.home)
    save_spare_tombstones(engine.home, ledger.db)
    if not ledger.db.empty_wal():
        raise Unavailable("ledger_open", f"Another program is reading {engine.home.ledger}. Close it.")
    ledger.marks.delete(JOURNAL_MARK)


def _announce(ledger: Ledger, journal: Journal, patched: list[Record]) -> None:
    changes = [NewChange("forgotten", key, "stale") for key in journal.remove]
    for record in patched:
        if "text" in journal.patches[record.id]:
            changes.append(NewChange("updated", record.id, "stale"))
        elif record.kind == "fact":
            changes.append(NewChange("updated", record.id))
    ledger.changes.append(changes, None)
    for key in journal.stale_periods:
        ledger.sessions.set_stable(key, None)
    for key in journal.moot_conflicts:
        ledger.close_conflict(key, "moot")


def _difference(before: Record, after: Record) -> dict[str, JsonValue]:
    old = before.model_dump(mode="json")
    return {name: value for name, value in after.model_dump(mode="json").items() if value != old[name]}

"""Copies of the blocks given to each session, for the memory page. No request waits for their saving."""

import time

from engram.context.render import Rendered
from engram.domain.note import Note
from engram.runtime.blocks import StableBlocks
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.ledger.sessions import Period


def keep_copy(blocks: StableBlocks, period: Period, name: str, block: Rendered) -> None:
    if block.text:
        key = f"{period.id}/{time.time_ns()}/{period.last_seq}/{name}"
        lines = block.text.count("\n")  # The block may have been cut.
        reasons = [reason for reason in block.reasons if reason.line < lines]
        note = Note(
            kind="told", key=key, scope=period.scope, text=block.text, evidence=block.ids, reasons=reasons
        )
        blocks.unsaved_copies.append(note)


def save_copies(engine: Engine) -> None:
    if engine.cache.of(StableBlocks).unsaved_copies:
        with engine.writing:
            unsaved = engine.cache.of(StableBlocks).unsaved_copies  # Forgetting may have had the lock.
            engine.notes.put([unsaved.popleft() for _ in range(len(unsaved))])


def copies_of(engine: Engine, period_id: str) -> list[Note]:
    """A period's copies, oldest first."""
    save_copies(engine)
    its = where.all_of(where.equals(kind="told"), where.between("key", f"{period_id}/", f"{period_id}0"))
    return sorted(engine.notes.select(its), key=lambda note: note.key)


def is_stable(copy: Note) -> bool:
    return copy.key.endswith("/stable")


def messages_before(copy: Note) -> int | None:
    """How many messages its period had by then. The first release did not record it."""
    parts = copy.key.split("/")
    return int(parts[2]) if len(parts) == 4 else None

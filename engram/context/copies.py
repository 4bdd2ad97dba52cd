"""Copies of the blocks given to each session, for the memory page. No request waits for their saving."""

import time
from collections.abc import Sequence

from engram.domain.note import Note
from engram.runtime.blocks import StableBlocks
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.ledger.sessions import Period


def keep_copy(blocks: StableBlocks, period: Period, block: str, text: str, ids: Sequence[str]) -> None:
    if text:
        key = f"{period.id}/{time.time_ns()}/{block}"
        note = Note(kind="told", key=key, scope=period.scope, text=text, evidence=list(ids))
        blocks.unsaved_copies.append(note)


def save_copies(engine: Engine) -> None:
    if engine.cache.of(StableBlocks).unsaved_copies:
        with engine.writing:
            unsaved = engine.cache.of(StableBlocks).unsaved_copies  # Forgetting may have had the lock.
            engine.notes.put([unsaved.popleft() for _ in range(len(unsaved))])


def copies_of(engine: Engine, period_id: str) -> list[Note]:
    """A period's copies, oldest first. Each key ends in the name of its block."""
    save_copies(engine)
    its = where.all_of(where.equals(kind="told"), where.between("key", f"{period_id}/", f"{period_id}0"))
    return sorted(engine.notes.select(its), key=lambda note: note.key)

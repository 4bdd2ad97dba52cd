"""Upkeep of the stores."""

from datetime import timedelta

from engram.base import clock
from engram.domain.note import RENDERINGS
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import Maintain
from engram.runtime.engine import Engine
from engram.runtime.vectors import enrich_work
from engram.storage.lance import where

INJECTIONS_KEPT = timedelta(days=30)
"""How long one can look up what a session was told, and what was refused."""


def ask_for_maintenance(engine: Engine) -> None:
    engine.queue(NewWork.of("maintain", Maintain(), key="maintain"))


def tidy_stores(engine: Engine, _: Maintain) -> Outcome:
    with engine.writing:
        old = where.all_of(
            where.one_of("kind", [*RENDERINGS, "refused"]),
            where.between("at", None, clock.now() - INJECTIONS_KEPT),
        )
        still_open = {period.id for period in engine.ledger.sessions.idle_periods(clock.timestamp())}
        engine.notes.delete(note.id for note in engine.notes.select(old) if note.key not in still_open)
    engine.ledger.sessions.drop_injections_before(clock.timestamp() - INJECTIONS_KEPT.total_seconds())
    engine.memories.compact()
    engine.notes.compact()
    return Outcome(follow_on=_missing_vectors(engine))


def _missing_vectors(engine: Engine) -> list[NewWork]:
    if "enrich" in engine.ledger.work.waiting_by_hook() or not engine.settings.runs("enrich"):
        return []
    if engine.vectors_are_current:
        return enrich_work(engine.memories.ids(where.equals(embedded=False)), bulk=True, vectors_only=True)
    # The first vector of a new embedder sets off all the others.
    return enrich_work(engine.memories.ids(None, limit=1), bulk=True, vectors_only=True)

"""What tells an open screen that it may be out of date."""

from dataclasses import dataclass

from engram.base import clock
from engram.base.ids import derive_id
from engram.hooks.relearn.report import Update
from engram.operations.pauses import paused_hooks
from engram.service.status import Service


@dataclass
class Relearning:
    """How far the page's preview is. It quotes facts, so it lives in the engine's cache."""

    latest: Update | None = None
    is_applied: bool = False

    @property
    def is_reading(self) -> bool:
        return self.latest is not None and not (self.latest.plan or self.latest.error)


def pulse_of(service: Service) -> str:
    """Cheap, because the script asks every few seconds."""
    engine, runner, ledger = service.engine, service.runner, service.engine.ledger
    relearning = engine.cache.of(Relearning)
    return derive_id(
        ledger.changes.position(),
        ledger.work.waiting_by_hook(),
        ledger.marks.count("done"),
        sorted(paused_hooks(ledger)),
        list(engine.problems),
        runner and (runner.ready, runner.problem),
        relearning.latest and (relearning.latest.read, relearning.is_reading),
        clock.timestamp() // 60,  # For "five minutes ago".
    )

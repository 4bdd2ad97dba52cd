"""What the service does by the clock, besides running flows."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import duckdb

from engram.base.errors import Unavailable
from engram.context.copies import save_copies
from engram.forgetting.journal import resume_forgetting
from engram.hooks.maintain import ask_for_maintenance
from engram.hooks.sync_workspace import notice_changes
from engram.operations.backlog import take_up_spool
from engram.operations.backup.restore import undo_unfinished_import
from engram.operations.owner import move_to_owner
from engram.operations.repair import redo_lost_work, tend_stores
from engram.pipeline.expiry import expire_due
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error, unexplained, unless_disk_fails
from engram.runtime.periods import close_idle_periods
from engram.service.allocator import return_free_memory
from engram.service.logs import trim_log
from engram.storage.ledger.salvage import save_spare_tombstones

_COMMITS = 24
"""Each small commit makes every search a little slower, until they are merged."""
_COMMITS_AT_REST = 4
_REST_SECONDS = 2
_ROUTINE_CHECK_SECONDS = 10


def recover(engine: Engine) -> None:
    """Once, before the first request. The settings may have changed, so what waited is tried at once."""
    undo_unfinished_import(engine)
    resume_forgetting(engine)
    redo_lost_work(engine)
    with unless_disk_fails(engine.problems):
        engine.analytics.mend(engine.home)
        if not engine.home.spare_tombstones.exists():
            save_spare_tombstones(engine.home, engine.ledger.db)
    move_to_owner(engine)
    engine.ledger.work.retry(failed_too=False)
    if engine.stored_embedder and not engine.vectors_are_current:
        ask_for_maintenance(engine)


def append_analytics(engine: Engine) -> None:
    try:
        engine.analytics.append()
    except duckdb.IOException as error:
        if "set lock" not in str(error):
            raise
        raise Unavailable(
            "analytics_locked",
            "Another program has analytics.duckdb open, so new rows wait. Close it, or use `engram sql`.",
        ) from None


def compact_stores(engine: Engine) -> None:
    for table in (engine.memories, engine.notes):
        at_rest = time.monotonic() - table.written_at > _REST_SECONDS
        if table.commits_since_compaction >= (_COMMITS_AT_REST if at_rest else _COMMITS):
            table.compact()


def check_disk(engine: Engine) -> None:
    """A write that failed set this problem, and one that works ends it."""
    if "disk" in engine.problems:
        engine.ledger.marks.add_to("disk checks")
        engine.problems.pop("disk", None)


@dataclass
class _Checks:
    """When the next of each kind may begin."""

    routine: float = 0
    thorough: float = 0


def watch_stores(engine: Engine) -> None:
    """Thoroughly after a failure that nothing else explains. Checks take a small share of the time."""
    due, began = engine.cache.of(_Checks, _Checks), time.monotonic()
    thorough = unexplained.is_set() and began >= due.thorough
    if not (thorough or began >= due.routine):
        return
    if thorough:
        unexplained.clear()
    try:
        tend_stores(engine, thorough=thorough)
    finally:
        took = time.monotonic() - began
        due.routine = began + max(_ROUTINE_CHECK_SECONDS, 200 * took)
        if thorough:
            due.thorough = began + 20 * took


def free_memory(_: Engine) -> None:
    return_free_memory()


CHORES: list[tuple[float, Callable[[Engine], None]]] = [
    (1, close_idle_periods),
    (0.5, take_up_spool),
    (2, append_analytics),
    (5, save_copies),
    (2, notice_changes),
    (5, check_disk),
    (1, watch_stores),
    (5, expire_due),
    (30, resume_forgetting),
    (600, lambda engine: trim_log(engine.home)),
    (0.5, compact_stores),
    (10, free_memory),
]
"""Each with the seconds between its turns."""


class Chores:
    def __init__(self, engine: Engine, *more: tuple[float, Callable[[Engine], None]]) -> None:
        self._engine = engine
        self._chores = [*CHORES, *more]

    def run_until(self, stopping: threading.Event) -> None:
        """Each in a thread of its own, so that a long compaction holds up no timer."""
        threads = [
            threading.Thread(target=self._repeat, args=(*chore, stopping), name="chore", daemon=True)
            for chore in self._chores
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self._try(save_copies)
        self._try(append_analytics)

    def _repeat(self, seconds: float, chore: Callable[[Engine], None], stopping: threading.Event) -> None:
        while not stopping.wait(seconds if self._try(chore) else max(seconds, 3)):
            pass

    def _try(self, chore: Callable[[Engine], None]) -> bool:
        topic = f"chore:{chore.__name__}"
        try:
            chore(self._engine)
        except Exception as error:
            self._engine.problems[topic] = str(as_work_error(error))
            return False
        self._engine.problems.pop(topic, None)
        return True

"""The queue of work. A row stays until its work is done, so a crash at any point only means a repeat."""

import json
import threading
from collections.abc import Container, Iterator
from dataclasses import dataclass

from engram.base import clock
from engram.base.errors import BadReply, Unavailable, WorkError
from engram.base.hook_names import HOOKS, Hook
from engram.domain.outcome import NewWork
from engram.storage.ledger.connection import Connection

STAGES: dict[Hook, int] = {
    "capture": 0,
    "learn-correction": 1,
    "remember-tool-error": 1,
    "observe": 2,
    "hand-off": 2,
    "summarize-session": 3,
    "merge-back": 3,
}
"""Work is not due while its thread has older work of a lower stage. Unlisted hooks are stage 1."""

_RUN_JOBS = 500
RUN_WEIGHT = 2_000
_DELAYED_WEIGHT = 40
"""Work that was put off is taken a little at a time, since what it needs may still be down."""
_BRIEF_OUTAGE = 10
"""After this many delays, a failing model is asked less often: its errors may be billed."""
_BAD_REPLY_TRIES = 8
_REVIVED_TRIES = 12
_BUG_TRIES = 3

_DUE = """
    FROM work WHERE hook = ? AND state = 'waiting' AND due_at <= ? AND NOT EXISTS (
        SELECT 1 FROM work AS earlier WHERE earlier.thread = work.thread AND earlier.stage < work.stage
        AND earlier.rank <= work.rank AND earlier.state = 'waiting')
"""


@dataclass(frozen=True)
class Job:
    id: int
    hook: Hook
    thread: str | None
    rank: int
    """The id of the work that started it all; follow-on work keeps its place in the thread."""
    bulk: bool
    attempts: int
    """Tries that failed through the work's own fault."""
    delays: int
    """How often it was put off, for any reason."""
    created_at: float
    payload: str
    result: str | None


@dataclass(frozen=True)
class Trouble:
    hook: Hook
    failed: bool
    count: int
    message: str


def _back_off(error: Unavailable, delays: int) -> float:
    is_long_outage = error.code.startswith("model") and delays >= _BRIEF_OUTAGE
    longest = 600 if error.persistent or is_long_outage else 60
    return error.retry_after or min((5 if error.persistent else 2) << min(delays, _BRIEF_OUTAGE), longest)


class WorkQueue:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._claimed: set[int] = set()
        self.changed = threading.Event()
        """Set when work may have become due."""

    def add(self, work: NewWork, rank: int | None = None) -> None:
        with self._db.transaction():
            if work.key is not None:
                waiting = "SELECT id FROM work WHERE key = ? AND hook = ? AND state = 'waiting'"
                # Claimed work has read its input already, so it cannot stand in for this.
                if set(self._db.column(waiting, work.key, work.hook)) - self._claimed:
                    return
            last_id = self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'work'") or 0
            self._db.run(
                "INSERT INTO work (created_at, due_at, hook, scope, thread, stage, rank, key, bulk, weight,"
                " payload) VALUES (?1, ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(clock.timestamp(), work.hook, work.scope, work.thread, STAGES.get(work.hook, 1)),
                *(rank or last_id + 1, work.key, work.bulk, work.weight),
                json.dumps(work.payload, ensure_ascii=False),
            )
        self.changed.set()

    def due_hooks(self) -> list[Hook]:
        now = clock.timestamp()
        return [hook for hook in HOOKS if self._db.value(f"SELECT 1 {_DUE} LIMIT 1", hook, now)]

    def oldest_due(self) -> dict[Hook, float]:
        """Since when each hook has had live work that nothing stands in the way of."""
        now = clock.timestamp()
        sql = f"SELECT due_at {_DUE} AND NOT bulk AND error IS NULL ORDER BY due_at LIMIT 1"
        return {hook: at for hook in HOOKS if (at := self._db.value(sql, hook, now)) is not None}

    def claim(self, hook: Hook) -> list[Job]:
        """One run's worth of due work: live work if there is any, and otherwise bulk.

        What failed least goes first, so that a few jobs that always fail cannot keep the others waiting.
        """
        with self._db.transaction():
            sql = f"SELECT id, bulk, weight, delays {_DUE} ORDER BY bulk, delays, id LIMIT {_RUN_JOBS}"
            due = [
                row for row in self._db.rows(sql, hook, clock.timestamp()) if row["id"] not in self._claimed
            ]
            jobs: list[Job] = []
            weight = 0
            for row in due:
                weight += max(row["weight"], _DELAYED_WEIGHT if row["delays"] else 0)
                if jobs and (weight > RUN_WEIGHT or row["bulk"] != due[0]["bulk"]):
                    break
                jobs += self._with_id(row["id"])
            self._claimed.update(job.id for job in jobs)
            return jobs

    def in_scopes(self, scopes: Container[str]) -> Iterator[Job]:
        """Waiting and failed work, read one job at a time because payloads can be large."""
        for job_id, scope in self._db.rows("SELECT id, scope FROM work"):
            if scope in scopes:
                yield from self._with_id(job_id)

    def _with_id(self, job_id: int) -> list[Job]:
        columns = ", ".join(Job.__dataclass_fields__)
        return [Job(*row) for row in self._db.rows(f"SELECT {columns} FROM work WHERE id = ?", job_id)]

    def scopes_mentioning(self, text: str) -> set[str]:
        sql = "SELECT DISTINCT scope FROM work WHERE scope IS NOT NULL AND instr(payload, ?)"
        return set(self._db.column(sql, text))

    def release(self, jobs: list[Job]) -> None:
        self._claimed.difference_update(job.id for job in jobs)
        self.changed.set()

    def save_result(self, job: Job, result: str) -> None:
        self._db.run("UPDATE work SET result = ? WHERE id = ?", result, job.id)

    def rewrite(self, job_id: int, payload: str, result: str | None) -> None:
        self._db.run("UPDATE work SET payload = ?, result = ? WHERE id = ?", payload, result, job_id)

    def delete(self, job_id: int) -> None:
        self._db.run("DELETE FROM work WHERE id = ?", job_id)

    def fail(self, job: Job, error: WorkError) -> None:
        if isinstance(error, Unavailable):
            attempts, failed, delay = job.attempts, False, _back_off(error, job.delays)
        else:
            attempts = job.attempts + 1
            failed = attempts >= (_BAD_REPLY_TRIES if isinstance(error, BadReply) else _BUG_TRIES)
            delay = 2**attempts
        self._db.run(
            "UPDATE work SET state = ?, attempts = ?, delays = delays + 1, due_at = ?, error_code = ?,"
            " error = ? WHERE id = ?",
            *("failed" if failed else "waiting", attempts, clock.timestamp() + delay, error.code, str(error)),
            job.id,
        )

    def put_off_others(self, job: Job, error: Unavailable) -> None:
        """Have all work like `job` wait out one back-off, without trying each piece."""
        self._db.run(
            "UPDATE work SET due_at = ?1, delays = delays + 1, error_code = ?, error = ?"
            " WHERE hook = ? AND bulk = ? AND state = 'waiting' AND result IS NULL AND due_at < ?1",
            clock.timestamp() + _back_off(error, job.delays),
            *(error.code, str(error), job.hook, job.bulk),
        )

    def model_answered(self) -> None:
        """The model works again, so what waited for it need not sit out its back-off."""
        woken = self._db.run(
            "UPDATE work SET state = 'waiting', due_at = ?1 WHERE error_code LIKE 'model%'"
            " AND error_code != 'model_cap'"
            " AND (attempts = 0 AND due_at > ?1 OR state = 'failed' AND attempts < ?2)",
            *(clock.timestamp(), _REVIVED_TRIES),
        )
        if woken:
            self.changed.set()

    def retry(self, *, failed_too: bool) -> int:
        """Make delayed work due now. Returns how much there was."""
        count = self._db.run(
            "UPDATE work SET state = 'waiting', due_at = ?1, delays = 0, attempts = 0"
            " WHERE error IS NOT NULL AND (state = 'waiting' OR ?2)",
            *(clock.timestamp(), failed_too),
        )
        self.changed.set()
        return count

    def count(self, state: str) -> int:
        return int(self._db.value("SELECT count(*) FROM work WHERE state = ?", state))

    def waiting_by_hook(self) -> dict[Hook, int]:
        rows = self._db.rows("SELECT hook, count(*) FROM work WHERE state = 'waiting' GROUP BY hook")
        return {row[0]: row[1] for row in rows}

    def troubles(self) -> list[Trouble]:
        rows = self._db.rows(
            "SELECT hook, state = 'failed', count(*), max(error) FROM work WHERE error IS NOT NULL"
            " GROUP BY hook, state, error_code"
        )
        return [Trouble(*row) for row in rows]

    def payloads_in(self, hook: Hook, scope: str) -> list[str]:
        """All that a hook has not got through yet in one scope, oldest first."""
        return self._db.column(
            "SELECT payload FROM work WHERE hook = ? AND scope = ? ORDER BY id", hook, scope
        )

    def of_thread(self, thread: str) -> tuple[int, list[str]]:
        """How much of a thread's work waits, and why some of it was put off or failed."""
        rows = self._db.rows("SELECT state, error FROM work WHERE thread = ?", thread)
        return sum(state == "waiting" for state, _ in rows), sorted({error for _, error in rows if error})

    def payloads(self, hook: Hook, *, thread: str | None = None, scope: str | None = None) -> list[str]:
        """The newest payloads of a thread or a scope that are not done yet."""
        column = "thread" if thread else "scope"
        sql = f"SELECT payload FROM work WHERE {column} = ? AND hook = ? ORDER BY id DESC LIMIT 100"
        return self._db.column(sql, thread or scope, hook)

    def hooks_pending(self, thread: str) -> set[Hook]:
        return set(self._db.column("SELECT DISTINCT hook FROM work WHERE thread = ?", thread))

    def has_live_due(self, hook: Hook) -> bool:
        return bool(self._db.value(f"SELECT 1 {_DUE} AND NOT bulk LIMIT 1", hook, clock.timestamp()))

    def count_due(self, hook: Hook) -> int:
        return int(self._db.value(f"SELECT count(*) {_DUE}", hook, clock.timestamp()))

"""Rows on their way to DuckDB, and the day's spending on models."""

import json
from collections import deque
from dataclasses import asdict
from datetime import tzinfo

from engram.base import clock
from engram.domain.language_model import ModelCall
from engram.storage.ledger.connection import Connection
from engram.storage.ledger.marks import Marks
from engram.storage.ledger.work import WorkQueue

Cell = str | int | float | bool | list[str] | None


class Activity:
    """`table` names a DuckDB table. Cells are opaque ids, counts, codes and tool or model names."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._unsaved: deque[tuple[str, str]] = deque(maxlen=100_000)

    def add(self, table: str, **cells: Cell) -> None:
        self._db.run("INSERT INTO activity (kind, row) VALUES (?, ?)", table, _row(cells))

    def add_later(self, table: str, **cells: Cell) -> None:
        """For the read path, which should neither wait for the disk nor fail with it."""
        self._unsaved.append((table, _row(cells)))

    def take(self, limit: int) -> list[tuple[int, str, str]]:
        """The oldest rows, as (id, table, JSON). They stay until `drop_through`."""
        if unsaved := [self._unsaved.popleft() for _ in range(len(self._unsaved))]:
            try:
                self._db.run_many("INSERT INTO activity (kind, row) VALUES (?, ?)", unsaved)
            except Exception:
                self._unsaved.extendleft(reversed(unsaved))
                raise
        rows = self._db.rows("SELECT * FROM activity ORDER BY id LIMIT ?", limit)
        return [(row["id"], row["kind"], row["row"]) for row in rows]

    def drop_through(self, last_id: int) -> None:
        self._db.run("DELETE FROM activity WHERE id <= ?", last_id)


def _row(cells: dict[str, Cell]) -> str:
    return json.dumps({"at": clock.now().isoformat(), **cells})


class Spending:
    """The `Meter` that the model gateway reports to."""

    def __init__(self, db: Connection, activity: Activity, work: WorkQueue, zone: tzinfo) -> None:
        self._db = db
        self._marks = Marks(db)
        self._activity = activity
        self._work = work
        self._zone = zone

    def tokens_today(self, *, bulk_only: bool = False) -> int:
        bulk = self._marks.count(self._counter(bulk=True))
        return bulk if bulk_only else bulk + self._marks.count(self._counter(bulk=False))

    def record_call(self, call: ModelCall) -> None:
        with self._db.transaction():
            self._marks.add_to(self._counter(bulk=call.bulk), call.input_tokens + call.output_tokens)
            self._activity.add("model_calls", **asdict(call))
            if call.error is None:
                self._work.model_answered()

    def _counter(self, *, bulk: bool) -> str:
        return f"tokens:{clock.now(self._zone).date()}:{'bulk' if bulk else 'live'}"

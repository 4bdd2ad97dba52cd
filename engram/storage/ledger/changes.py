"""The change feed: which facts changed, in order."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from engram.model import Change
from engram.storage.ledger.connection import Connection

Effect = Literal["news", "stale"]
"""What a change means to a stable block built before it: something to add in `recalled`, or a rebuild."""


class NewChange(NamedTuple):
    op: Literal["added", "updated", "superseded", "removed", "forgotten"]
    id: str
    effect: Effect | None = None


class ChangeFeed:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def append(self, changes: Iterable[NewChange], run: str | None) -> None:
        sql = "INSERT INTO changes (op, id, tells, run) VALUES (?, ?, ?, ?)"
        self._db.run_many(sql, [(*change, run) for change in changes])

    def position(self) -> int:
        return int(self._db.value("SELECT max(seq) FROM changes") or 0)

    def since(self, seq: int, limit: int) -> list[Change]:
        rows = self._db.rows("SELECT seq, op, id FROM changes WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit)
        return [Change(**row) for row in rows]

    def ids_since(self, seq: int, effect: Effect) -> set[str]:
        return set(self._db.column("SELECT id FROM changes WHERE tells = ? AND seq > ?", effect, seq))

    def known(self) -> set[str]:
        return set(self._db.column("SELECT DISTINCT id FROM changes"))

    def gone(self) -> set[str]:
        """The ids whose last change took them away."""
        last = self._db.rows("SELECT id, op, max(seq) FROM changes GROUP BY id")
        return {row["id"] for row in last if row["op"] in ("removed", "forgotten")}

    def ids_of_run(self, run: str) -> list[str]:
        return self._db.column("SELECT DISTINCT id FROM changes WHERE run = ?", run)

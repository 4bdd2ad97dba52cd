"""Pairs of facts that cannot both be current."""

from dataclasses import dataclass

from engram.base import clock
from engram.base.ids import derive_id
from engram.storage.ledger.connection import Connection


@dataclass(frozen=True)
class ConflictRow:
    id: str
    scope: str
    old: str
    new: str
    opened_at: float
    kept: str | None
    """`old`, `new` or `both`; `moot` when a fact was superseded or removed; None while it is open."""
    asked: int
    asked_in: str | None


def conflict_id(one: str, other: str) -> str:
    return derive_id("conflict", *sorted((one, other)))


class Conflicts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, key: str) -> ConflictRow | None:
        return next(iter(self._select("id = ?", key)), None)

    def open_in(self, scope: str) -> list[ConflictRow]:
        return self._select("scope = ? AND kept IS NULL ORDER BY opened_at", scope)

    def all_open(self) -> list[ConflictRow]:
        return self._select("kept IS NULL")

    def count_open(self) -> int:
        return int(self._db.value("SELECT count(*) FROM conflicts WHERE kept IS NULL"))

    def resolved_facts(self, scope: str) -> set[str]:
        """The facts of the conflicts that the user has decided."""
        rows = self._select("scope = ? AND kept IN ('old', 'new', 'both')", scope)
        return {key for row in rows for key in (row.old, row.new)}

    def add(self, scope: str, old: str, new: str) -> bool:
        sql = "INSERT OR IGNORE INTO conflicts (id, scope, old, new, opened_at) VALUES (?, ?, ?, ?, ?)"
        return self._db.run(sql, conflict_id(old, new), scope, old, new, clock.timestamp()) == 1

    def close(self, key: str, kept: str) -> bool:
        return self._db.run("UPDATE conflicts SET kept = ? WHERE id = ? AND kept IS NULL", kept, key) == 1

    def mark_asked(self, key: str, period_id: str) -> None:
        self._db.run("UPDATE conflicts SET asked = asked + 1, asked_in = ? WHERE id = ?", period_id, key)

    def _select(self, where: str, *values: object) -> list[ConflictRow]:
        return [ConflictRow(*row) for row in self._db.rows(f"SELECT * FROM conflicts WHERE {where}", *values)]

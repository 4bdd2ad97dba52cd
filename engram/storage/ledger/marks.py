"""Small durable values: hashes of files already read, counters, and which ids were seen."""

from engram.storage.ledger.connection import Connection

FILE_MARK = "file:"
"""Followed by an import's record, the key of the path that it was read from."""


class Marks:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, key: str) -> str | None:
        value: str | None = self._db.value("SELECT value FROM marks WHERE key = ?", key)
        return value

    def set(self, key: str, value: str) -> None:
        self._db.run("INSERT OR REPLACE INTO marks VALUES (?, ?)", key, value)

    def delete(self, key: str) -> None:
        self._db.run("DELETE FROM marks WHERE key = ?", key)

    def starting_with(self, prefix: str) -> dict[str, str]:
        rows = self._db.rows("SELECT * FROM marks WHERE key >= ?1 AND key < ?1 || char(1114111)", prefix)
        return {row["key"]: row["value"] for row in rows}

    def first_sight(self, opaque_id: str) -> bool:
        return self._db.run("INSERT OR IGNORE INTO seen VALUES (?)", opaque_id) == 1

    def count(self, name: str) -> int:
        return int(self._db.value("SELECT value FROM counters WHERE name = ?", name) or 0)

    def add_to(self, name: str, amount: int = 1) -> None:
        self._db.run(
            "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", name, amount
        )

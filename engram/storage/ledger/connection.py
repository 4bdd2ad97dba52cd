"""One SQLite connection, shared by the service's threads."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engram.storage.ledger.schema import MIGRATIONS


def ledger_version(path: Path) -> int:
    """Read from the file's header, because even a read-only connection would write beside it."""
    if not path.exists():
        return 0
    with path.open("rb") as file:
        header = file.read(64)
    return int.from_bytes(header[60:]) if header.startswith(b"SQLite format 3\0") else 0


class Connection:
    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._sqlite = sqlite3.connect(path, check_same_thread=False, isolation_level=None, timeout=30)
        self._sqlite.row_factory = sqlite3.Row
        # secure_delete: a finished payload must not linger in a free page.
        for pragma in ("auto_vacuum=FULL", "journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
            self._sqlite.execute(f"PRAGMA {pragma}")
        self._sqlite.execute("PRAGMA fullfsync=ON")  # On macOS, fsync stops at the drive's cache.
        self._sqlite.execute("PRAGMA journal_size_limit=4000000")
        for number, script in list(enumerate(MIGRATIONS, 1))[self.value("PRAGMA user_version") :]:
            self._sqlite.executescript(f"BEGIN; {script}; PRAGMA user_version={number}; COMMIT;")
            self.empty_wal()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk when it ends. An inner transaction joins the outer one."""
        with self._lock:
            if self._sqlite.in_transaction:
                yield
                return
            self._sqlite.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._sqlite.commit()
            except BaseException:
                self._sqlite.rollback()
                raise

    def run(self, sql: str, *values: object) -> int:
        """Returns the number of rows changed."""
        with self._lock:
            return self._sqlite.execute(sql, values).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._sqlite.executemany(sql, rows)

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._sqlite.execute(sql, values).fetchall()

    def each(self, sql: str) -> Iterator[sqlite3.Row]:
        """Rows one at a time. Call it in a transaction."""
        return self._sqlite.execute(sql)

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def empty_wal(self) -> bool:
        """False when another process is reading, so that old pages are still there."""
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._sqlite.close()

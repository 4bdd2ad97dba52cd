"""Appending to DuckDB. An open file locks every other process out, so it is held only for the append."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from engram.base.home import Home
from engram.storage.analytics.schema import MIGRATIONS
from engram.storage.damage import set_aside
from engram.storage.ledger.activity import Activity

_ROWS_PER_APPEND = 20_000
_NOT_DAMAGE = ("set lock", "Cannot open file")
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "threads": 1,
}


class Analytics:
    def __init__(self, path: Path, activity: Activity) -> None:
        self._path = path
        self._activity = activity
        self._lock = threading.RLock()

    @contextmanager
    def opened(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Raises `duckdb.IOException` while another process has the file open."""
        with self._lock:
            if not self._path.exists():
                _create(self._path)
            with duckdb.connect(self._path, config=_CONFIG) as database:
                _migrate(database)
                yield database

    def append(self) -> None:
        """Move over what the ledger has gathered. A repeat after a crash adds no row twice."""
        with self._lock:
            rows = self._activity.take(_ROWS_PER_APPEND)
            if not rows and self._path.exists():
                return
            with self.opened() as database:
                _insert(database, rows)
            if rows:
                self._activity.drop_through(rows[-1][0])

    def mend(self, home: Home) -> None:
        with self._lock:
            if not analytics_are_sound(self._path):
                notice = (
                    "analytics.duckdb could not be read, so the analytics start afresh. No memory is lost."
                )
                set_aside(home, "analytics", [Path(f"{self._path}.wal"), self._path], notice)


def analytics_are_sound(path: Path) -> bool:
    """Reads every block, each of which has a checksum. A file that cannot be tried counts as sound."""
    if not path.exists():
        return True
    try:
        with duckdb.connect(path, read_only=True, config=_CONFIG) as database:
            for (table,) in database.execute("SELECT table_name FROM duckdb_tables()").fetchall():
                database.execute(f'SELECT max(hash(each)) FROM "{table}" AS each').fetchall()
    except (duckdb.Error, UnicodeDecodeError) as error:
        untried = (duckdb.ConnectionException, duckdb.OutOfMemoryException, duckdb.PermissionException)
        return isinstance(error, untried) or any(words in str(error) for words in _NOT_DAMAGE)
    return True


def _create(path: Path) -> None:
    """DuckDB refuses for ever a file whose making was cut short by a kill or a full disk."""
    unfinished = path.with_name(f".{path.name}.tmp")
    unfinished.unlink(missing_ok=True)
    duckdb.connect(unfinished, config=_CONFIG).close()
    unfinished.replace(path)


def _migrate(database: duckdb.DuckDBPyConnection) -> None:
    exists = database.execute("SELECT 1 FROM duckdb_tables() WHERE table_name = 'progress'").fetchall()
    version = database.execute("SELECT version FROM progress").fetchall()[0][0] if exists else 0
    for number, script in list(enumerate(MIGRATIONS, 1))[version:]:
        database.execute(f"BEGIN; {script}; UPDATE progress SET version = {number}; COMMIT;")


def _insert(database: duckdb.DuckDBPyConnection, rows: list[tuple[int, str, str]]) -> None:
    done = database.execute("SELECT appended_through FROM progress").fetchall()[0][0]
    by_table: dict[str, list[str]] = defaultdict(list)
    for row_id, table, row in rows:
        if row_id > done:
            by_table[table].append(row)
    database.begin()
    for table, some in by_table.items():
        types = {name: kind for name, kind, *_ in database.execute(f'DESCRIBE "{table}"').fetchall()}
        database.execute(
            f'INSERT INTO "{table}" SELECT unnest(from_json(?, ?), max_depth := 2)',
            [f"[{','.join(some)}]", json.dumps([types])],
        )
    if by_table:
        database.execute("UPDATE progress SET appended_through = ?", [rows[-1][0]])
    database.commit()

"""Reading the analytics: the views that `engram stats` shows, and a user's own query."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from engram.base.errors import BadInput, EngramError

VIEWS = {
    "hook_runs": "Runs, lag and failures",
    "model_usage": "Tokens and cost",
    "fact_counts": "Facts",
    "skip_reasons": "Skipped work",
    "recalled_memories": "Most recalled",
    "learning": "Corrections and conflicts",
    "failing_tools": "Tools that fail most",
}
_LOCK_SECONDS = 5


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    values: list[tuple[Any, ...]]

    def as_dicts(self) -> list[dict[str, Any]]:
        """For JSON, where a repeated name would lose a column and a decimal would become a string."""
        if len(set(self.columns)) < len(self.columns):
            raise BadInput("Two columns have the same name. Rename one with AS.")
        return [
            {
                name: float(value) if isinstance(value, Decimal) else value
                for name, value in zip(self.columns, row, strict=True)
            }
            for row in self.values
        ]


@contextmanager
def read_only(path: Path, zone: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """It can reach no other file and download nothing. The service holds the file only for moments."""
    if not path.exists():
        raise EngramError(f"There are no analytics in {path.parent} yet. Run `engram start`.")
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            database = duckdb.connect(path, read_only=True, config={"autoinstall_known_extensions": False})
            break
        except duckdb.IOException as error:
            if "set lock" not in str(error):
                raise EngramError(f"{path} is damaged. Run `engram doctor`.") from None
            if time.monotonic() > deadline:
                raise EngramError(
                    f"Another program has {path} open for writing. Close it and try again."
                ) from None
            time.sleep(0.05)
    with database:
        use_zone(database, zone)
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        yield database


def use_zone(database: duckdb.DuckDBPyConnection, zone: str) -> None:
    """The views count by the user's days."""
    database.execute("SET TimeZone = ?", [zone])


def query(database: duckdb.DuckDBPyConnection, sql: str) -> Rows:
    sql = sql.encode(errors="replace").decode()  # A command's argument may hold any bytes.
    try:
        kinds = [statement.type for statement in database.extract_statements(sql)]
        if kinds not in ([duckdb.StatementType.SELECT], [duckdb.StatementType.EXPLAIN]):
            raise BadInput("The analytics are read-only. Give one SELECT, DESCRIBE or SHOW statement.")
        result = database.execute(sql)
        return Rows([column[0] for column in result.description], result.fetchall())
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].rstrip(".!:")
        raise BadInput(
            f'{cause}. Correct the query; `engram sql "SHOW TABLES"` lists what there is.'
        ) from None


def read_views(database: duckdb.DuckDBPyConnection, limit: int) -> dict[str, Rows]:
    return {view: query(database, f"FROM {view} LIMIT {limit}") for view in VIEWS}

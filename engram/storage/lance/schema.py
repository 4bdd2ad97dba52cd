"""The LanceDB tables, and the numbered migrations that make them. A released migration is never edited."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from engram.storage.lance.durable import FolderSync
from engram.storage.lance.indexes import KEYWORD_INDEX

_TIME = pa.timestamp("us", tz="UTC")
_STRINGS = pa.list_(pa.string())


def vector_field(dimension: int) -> Any:
    return pa.field("vector", pa.list_(pa.float32(), dimension))


def _strings(names: str) -> list[tuple[str, Any]]:
    return [(name, pa.string()) for name in names.split()]


def _create_tables(database: Any) -> None:
    key = pa.field("id", pa.string(), nullable=False)
    memories = pa.schema(
        [
            key,
            *_strings("kind text context fingerprint scope agent project sender speaker origin"),
            *_strings("source_kind session message record url quote made_by thread role"),
            *_strings("type status priority slot wrong right"),
            *[(name, pa.bool_()) for name in ("agent_only", "imported", "in_log", "embedded")],
            *[(name, _STRINGS) for name in ("tags", "entities", "supersedes", "evidence")],
            ("said_at", _TIME),
            ("received_at", _TIME),
            ("happened_on", pa.date32()),
            ("seq", pa.int64()),
            ("count", pa.int64()),
            ("importance", pa.float64()),
            *_strings("keywords digest packed"),
            vector_field(384),
        ]
    )
    table = database.create_table("memories", schema=memories, mode="overwrite")
    table.create_index("keywords", config=KEYWORD_INDEX)
    notes = pa.schema([key, *_strings("kind key scope text"), ("evidence", _STRINGS), ("at", _TIME)])
    database.create_table("notes", schema=notes, mode="overwrite")


def _add_time_columns(database: Any) -> None:
    """One commit that rewrites no row. The old rows hold null in all three."""
    table = database.open_table("memories")
    if "expires_on" not in table.schema.names:
        columns = [("expires_on", pa.date32()), ("superseded_on", pa.date32()), ("pinned", pa.bool_())]
        table.add_columns(pa.schema(columns))
    FolderSync(table.uri).sync()  # Before its number is recorded.


def _add_reasons(database: Any) -> None:
    table = database.open_table("notes")
    if "reasons" not in table.schema.names:
        table.add_columns(pa.schema(_strings("reasons")))
    FolderSync(table.uri).sync()


MIGRATIONS: list[Callable[[Any], None]] = [_create_tables, _add_time_columns, _add_reasons]
"""Each must be safe to run again, because a crash can come before its number is recorded."""

"""Reading an export, and refusing whatever is not a whole one that this release understands."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from engram.base.errors import BadInput
from engram.base.files import path_text
from engram.base.hook_names import HOOKS
from engram.domain.note import Note
from engram.domain.record import Record
from engram.model import Event
from engram.operations.backup.form import (
    FORMAT,
    HEADER_BYTES,
    LEDGER_TABLES,
    VERSION,
    Contents,
    header_version,
)
from engram.storage.ledger.schema import MIGRATIONS

EVENT = TypeAdapter[Event](Event)
_CELL_TYPES: dict[str, tuple[type, ...]] = {"TEXT": (str,), "INTEGER": (int,), "REAL": (int, float)}

Row = dict[str, Any]


def check_export(path: Path) -> Contents:
    """Validates the whole file and counts its contents."""
    return Contents.of(Counter(kind for kind, _ in read_export(path)))


def read_export(path: Path) -> Iterator[tuple[str, Record | Note | Row]]:
    """Each line between the header and the end. A file that was cut off raises only after its last line."""
    try:
        with path.open("rb") as file:
            _check_header(path, file.readline(HEADER_BYTES))
            yield from _body(path, file)
    except OSError as error:
        raise _refusal(path, f"cannot be read ({error.strerror})", "Check the path.") from None


def _refusal(path: Path, why: str, step: str = "Use another copy, or export again.") -> BadInput:
    return BadInput(f"Nothing was imported: {path_text(path)} {why}. {step}")


def _check_header(path: Path, first_line: bytes) -> None:
    version = header_version(first_line)
    if version is None and FORMAT.encode() in first_line.replace(b"\0", b""):
        step = "Save it as UTF-8 with LF line ends, or export again."
        if b"\0" in first_line:
            raise _refusal(path, "was saved as UTF-16 or UTF-32, not as UTF-8", step)
        if b"\r" in first_line.rstrip():
            raise _refusal(path, "was saved with CR line ends", step)
    if version is None or version < 1:
        step = "For chats, notes, bookmarks and reports, run `engram ingest`."
        raise _refusal(path, "is not a file that `engram export` wrote", step)
    if version > VERSION:
        raise _refusal(path, f"comes from a newer Engram (form {version})", "Upgrade engram-flows.")


def _body(path: Path, lines: Iterator[bytes]) -> Iterator[tuple[str, Record | Note | Row]]:
    counts: Counter[str] = Counter()
    columns = _ledger_columns()
    for number, line in enumerate(lines, 2):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            kind, data = entry["kind"], entry["data"]
            value = data["counts"] if kind == "end" else _validated(kind, data, columns)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            if not line.endswith(b"\n"):
                break
            raise _refusal(path, f"is damaged in line {number}{_field_of(error)}") from None
        if kind == "end":
            if value != dict(counts) or any(rest.strip() for rest in lines):
                raise _refusal(path, "does not have the lines that its last line counts")
            return
        counts[kind] += 1
        yield kind, value
    raise _refusal(path, "was cut off before its end")


def _validated(kind: str, data: Any, columns: dict[str, list[sqlite3.Row]]) -> Record | Note | Row:
    if kind in ("fact", "episode"):
        return Record.model_validate(data)
    if kind == "note":
        return Note.model_validate(data)
    if kind == "event":
        EVENT.validate_python(data)
        return dict(data)
    row = dict(data)
    is_whole = row.keys() == {column["name"] for column in columns[kind]} and all(
        not (column["notnull"] or column["pk"])
        if (cell := row[column["name"]]) is None
        else isinstance(cell, _CELL_TYPES[column["type"]])
        for column in columns[kind]
    )
    if not is_whole or (kind == "work" and row["hook"] not in HOOKS):
        raise ValueError(kind)
    return row


def _field_of(error: Exception) -> str:
    place = error.errors()[0]["loc"] if isinstance(error, ValidationError) else ()
    return f", at `{place[0]}`" if place and str(place[0]).isidentifier() else ""


def _ledger_columns() -> dict[str, list[sqlite3.Row]]:
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.row_factory = sqlite3.Row
        blank.executescript(";".join(MIGRATIONS))
        return {
            kind: blank.execute(f"PRAGMA table_info({t})").fetchall() for kind, t in LEDGER_TABLES.items()
        }

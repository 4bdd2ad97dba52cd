"""OpenClaw's database, read without writing to it or holding up a running gateway."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import tzinfo
from pathlib import Path

import zstandard

from engram.base import limits
from engram.base.errors import BadInput
from engram.sources.transcripts.model import Transcripts
from engram.sources.transcripts.openclaw import Events, agent_of, read_sessions
from engram.sources.transcripts.rows import Fields, Row, as_name, parse_object
from engram.sources.transcripts.senders import SessionInfo


def read_openclaw_sqlite(path: Path, zone: tzinfo) -> Transcripts | None:
    """None for a database that is not OpenClaw's."""
    # With no write-ahead log there is no writer, and `immutable` keeps SQLite from creating one.
    options = "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{options}", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")  # One snapshot for all the queries.
            tables = {
                row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            }
            if "transcript_events" not in tables:
                return None
            return read_sessions(_sessions(database, agent_of(path)), "openclaw_sqlite", zone)
    except sqlite3.Error as error:
        raise BadInput(
            f"The database cannot be read ({error}). If OpenClaw has changed its layout, upgrade Engram; "
            "otherwise ingest a sound copy."
        ) from None


def _sessions(database: sqlite3.Connection, agent: str | None) -> Iterator[Events]:
    # Columns come and go between releases, so whole rows are taken. A session with no window has no scope.
    for window in map(dict, database.execute("SELECT * FROM session_windows").fetchall()):
        name = as_name(window.get("session_id"))
        origin = SessionInfo.of(as_name(window.get("session_key")), agent, as_name(window.get("channel")))
        if name and origin.is_learned:
            stored = database.execute(
                "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", [name]
            )
            rows = [Row(f"Row {row['seq']} of session {name}", _event(dict(row))) for row in stored]
            yield Events(name, origin, rows)


def _event(row: Fields) -> Fields:
    """Empty when the row cannot be read."""
    stored = row.get("event_json")
    if stored is None and isinstance(row.get("event_zstd"), bytes):
        try:
            with zstandard.ZstdDecompressor().stream_reader(row["event_zstd"]) as reader:
                stored = reader.read(limits.BODY_BYTES)
        except zstandard.ZstdError:
            return {}
    return (parse_object(stored) if isinstance(stored, str | bytes) else None) or {}

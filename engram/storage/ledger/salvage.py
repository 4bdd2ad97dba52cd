"""Finding that the ledger is damaged, and making a new one of the rows that can still be read."""

import json
import os
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from engram.base import clock
from engram.base.errors import Damaged
from engram.base.files import sync_to_drive, write_atomically
from engram.base.home import Home
from engram.storage.damage import set_aside, sqlite_is_sound, with_logs, write_notice
from engram.storage.lance.version import store_version
from engram.storage.ledger.connection import Connection

SALT_MARK = "tombstone-salt"
LEDGER_DAMAGE = (
    "ledger.sqlite in the home is damaged. Run `engram stop`, `engram repair` and `engram start`, which keeps"
    " the damaged file and every memory."
)
LOG_DAMAGE = "ledger.sqlite-wal could not be read, so the last events before the stop may be lost."
_LOG_MAGIC = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
_LOG_HEADER, _FRAME_HEADER = 32, 24
_ROWS_SKIPPED = 5_000
"""After this many unreadable rows in a row, the rest of a table is tried from its other end."""
_UNREADABLE = (sqlite3.DatabaseError, UnicodeDecodeError)


def ledger_is_sound(home: Home) -> bool:
    if not store_version(home.store) and not (home.ledger.exists() and home.ledger.stat().st_size):
        return True  # A new home. The ledger is made before the store.
    return sqlite_is_sound(home.ledger)


def log_is_sound(home: Home) -> bool:
    """SQLite drops a damaged log without a word. Ask before opening, while its index is there."""
    log, index, _ = with_logs(home.ledger)
    frames = log.read_bytes() if log.exists() else b""
    if frames and not frames.startswith(_LOG_MAGIC):
        return False
    header = index.read_bytes()[:96] if index.exists() else b""
    if len(header) < 96 or header[:48] != header[48:]:
        return True
    page, count = (int.from_bytes(part, sys.byteorder) for part in (header[14:16], header[16:20]))
    end = _LOG_HEADER + count * (_FRAME_HEADER + page)
    salts = {frames[start + 8 : start + 16] for start in range(_LOG_HEADER, end, _FRAME_HEADER + page)}
    return not count or (len(frames) >= end and salts == {frames[16:24]})


def check_ledger(home: Home, *, repair: bool) -> None:
    """Before it is opened. SQLite can do without a damaged log, so that is set aside without asking."""
    _note_damaged_log(home)
    if not ledger_is_sound(home):
        if not repair:
            raise Damaged(LEDGER_DAMAGE)
        _salvage(home)


def _note_damaged_log(home: Home) -> None:
    if not log_is_sound(home):
        log, index, _ = with_logs(home.ledger)
        set_aside(home, "ledger", [log], LOG_DAMAGE, copy=True)
        index.unlink(missing_ok=True)
        if log.exists() and not log.read_bytes().startswith(_LOG_MAGIC):
            log.unlink()


def save_spare_tombstones(home: Home, db: Connection) -> None:
    """Whatever else a damaged ledger loses, what was forgotten stays forgotten."""
    with db.transaction():
        salt = db.value("SELECT value FROM marks WHERE key = ?", SALT_MARK)
        rows = [list(row) for row in db.rows("SELECT * FROM tombstones")]
    if salt:
        write_atomically(home.spare_tombstones, json.dumps({"salt": salt, "tombstones": rows}))


def _salvage(home: Home) -> None:
    """For a home that nobody has open. The damaged ledger stays in its place until the new one is whole."""
    folder = set_aside(home, "ledger", with_logs(home.ledger), "ledger.sqlite could not be read.", copy=True)
    workshop = folder / "workshop"
    workshop.mkdir()
    try:
        for path in filter(Path.exists, with_logs(home.ledger)):
            shutil.copyfile(path, workshop / path.name)
        with closing(Connection(workshop / "new.sqlite")) as new, new.transaction():
            work = _copy_rows(workshop / home.ledger.name, new)
            _restore_tombstones(home, new)
            _make_consistent(new)
        sync_to_drive(workshop / "new.sqlite")
        for path in with_logs(home.ledger)[:2]:
            path.unlink(missing_ok=True)
        os.replace(workshop / "new.sqlite", home.ledger)
        sync_to_drive(home.path)
    finally:
        shutil.rmtree(workshop)
    write_notice(
        folder,
        f"ledger.sqlite was rebuilt from the rows that could be read, with {work:,} waiting. Every stored"
        " memory is kept. Other waiting work, sessions and open conflicts may be lost.",
    )


def _copy_rows(damaged: Path, new: Connection) -> int:
    """Returns how much work was saved."""
    with closing(sqlite3.connect(damaged)) as old:
        old.execute("PRAGMA writable_schema = ON")  # Or SQLite refuses a file shorter than its header says.
        for table, sql in new.rows("SELECT name, sql FROM sqlite_schema WHERE type = 'table'"):
            if table == "sqlite_sequence":
                continue
            columns = new.rows(f"PRAGMA table_info({table})")
            names = [column["name"] for column in columns]
            primary = [column["name"] for column in sorted(columns, key=lambda c: c["pk"]) if column["pk"]]
            key = primary if "WITHOUT ROWID" in sql else ["rowid"]
            rows = (row for order in ("ASC", "DESC") for row in _readable_rows(old, table, key, names, order))
            listed = ", ".join(key + names)
            new.run_many(
                f"INSERT OR IGNORE INTO {table} ({listed}) VALUES ({', '.join('?' * len(key + names))})", rows
            )
        with suppress(*_UNREADABLE):
            for name, last in old.execute("SELECT name, seq FROM sqlite_sequence").fetchall():
                _count_on_from(new, name, last)
    return int(new.value("SELECT count(*) FROM work"))


def _readable_rows(
    old: sqlite3.Connection, table: str, key: list[str], names: list[str], order: str
) -> Iterator[tuple[Any, ...]]:
    """One at a time, because a cursor ends at the first damaged page. Each begins with its key."""
    select = f"SELECT {', '.join(key + names)} FROM {table}"
    first = f"ORDER BY {', '.join(f'{name} {order}' for name in key)} LIMIT 1"
    beyond = f"WHERE ({', '.join(key)}) {'>' if order == 'ASC' else '<'} ({', '.join('?' * len(key))})"
    last: tuple[Any, ...] = (0,) if (key, order) == (["rowid"], "ASC") else ()
    skipped = 0
    while skipped < _ROWS_SKIPPED:
        try:
            row = old.execute(f"{select} {beyond if last else ''} {first}", last).fetchone()
            if row is None or (
                last and not (row[: len(key)] > last if order == "ASC" else row[: len(key)] < last)
            ):
                return
        except (*_UNREADABLE, TypeError):
            if key != ["rowid"] or not last:
                return
            last, skipped = (last[0] + (1 if order == "ASC" else -1),), skipped + 1
            continue
        last, skipped = row[: len(key)], 0
        yield row


def _restore_tombstones(home: Home, new: Connection) -> None:
    with suppress(FileNotFoundError, ValueError):
        spare = json.loads(home.spare_tombstones.read_bytes())
        new.run("INSERT OR REPLACE INTO marks VALUES (?, ?)", SALT_MARK, spare["salt"])
        new.run_many("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?, ?, ?, ?)", spare["tombstones"])


def _make_consistent(new: Connection) -> None:
    new.run("UPDATE sessions SET parent = NULL WHERE parent NOT IN (SELECT key FROM sessions)")
    new.run("DELETE FROM periods WHERE session NOT IN (SELECT key FROM sessions)")
    new.run("UPDATE periods SET stable_seq = NULL")  # It is a place in the change feed.
    new.run("DELETE FROM work WHERE NOT json_valid(payload)")
    # Against an empty list, NOT IN would also hold for work that names no period.
    new.run(
        "DELETE FROM work WHERE hook != 'capture'"
        " AND json_extract(payload, '$.period') NOT IN (SELECT id FROM periods UNION SELECT '')"
    )
    new.run("DELETE FROM activity WHERE NOT json_valid(row)")
    # The analytics skip rows with a number that they have seen.
    _count_on_from(new, "activity", int(clock.timestamp() * 1000))


def _count_on_from(new: Connection, table: str, last: int) -> None:
    if not new.run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", last, table):
        new.run("INSERT INTO sqlite_sequence VALUES (?, ?)", table, last)

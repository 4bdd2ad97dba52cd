"""Damaged files, which are set aside in `damaged/` with a notice of what happened."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from engram.base import clock
from engram.base.files import sync_to_drive, write_atomically
from engram.base.home import Home

Store = Literal["memories", "notes", "ledger", "analytics", "prefect", "keys", "versions"]

NOTICE = "Damage was repaired:"
"""How the entries of status begin that doctor shows as checks of their own."""
_NOTICE_FILE = "notice.txt"
_WITH_TEXT: tuple[Store, ...] = ("memories", "notes", "ledger")


def set_aside(home: Home, store: Store, paths: Iterable[Path], notice: str, *, copy: bool = False) -> Path:
    """Moves or copies those of `paths` that exist into a new folder, and returns it."""
    home.damaged.mkdir(mode=0o700, exist_ok=True)
    folder = Path(
        tempfile.mkdtemp(prefix=f"{clock.now():%Y%m%dT%H%M%S}-", suffix=f"-{store}", dir=home.damaged)
    )
    try:
        write_notice(folder, notice)
        for path in filter(Path.exists, paths):
            if copy:
                sync_to_drive(shutil.copyfile(path, folder / path.name))
            else:
                shutil.move(path, folder)
    except OSError:
        if copy:  # A full disk would otherwise gain half a copy at every try.
            shutil.rmtree(folder)
        raise
    sync_to_drive(folder)
    return folder


def write_notice(folder: Path, notice: str) -> None:
    write_atomically(folder / _NOTICE_FILE, notice)


def notices(home: Home) -> list[str]:
    """What was repaired, for as long as its folder is there."""
    found = []
    for file in sorted(home.damaged.glob(f"*/{_NOTICE_FILE}")):
        with suppress(FileNotFoundError):
            text, folder = file.read_text(errors="replace"), file.parent
            kept = ""
            if _contents(folder):
                until = " until something is forgotten" if _holds_text(folder) else ""
                kept = f" The damaged files are kept{until}."
            found.append(f"{NOTICE} {text}{kept} Move or delete {folder} to dismiss this.")
    return found


def copies_with_text(home: Home) -> list[Path]:
    return [path for folder in filter(_holds_text, home.damaged.glob("*/")) for path in _contents(folder)]


def erase_copies(home: Home) -> None:
    """For forgetting. A damaged file can be neither searched nor edited, so any that may hold text goes."""
    for path in copies_with_text(home):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _holds_text(folder: Path) -> bool:
    return folder.name.rpartition("-")[2] in _WITH_TEXT


def _contents(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if path.name != _NOTICE_FILE]


def with_logs(database: Path) -> list[Path]:
    """A SQLite database's files."""
    return [database.with_name(database.name + suffix) for suffix in ("-wal", "-shm", "")]


def is_sqlite_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def sqlite_is_sound(database: Path) -> bool:
    """Read-only, and safe beside open connections. Other errors, such as a lock, are raised."""
    if not database.exists() or not database.stat().st_size:  # SQLite would take it for a new one.
        return False
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True, timeout=30)) as db:
            return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except UnicodeDecodeError:  # SQLite's complaint quotes the damaged schema.
        return False
    except sqlite3.DatabaseError as error:
        if is_sqlite_damage(error) or "unsupported file format" in str(error):
            return False
        raise


def set_aside_damaged_prefect(home: Home) -> None:
    """While no server has it open."""
    if home.prefect_database.exists() and not sqlite_is_sound(home.prefect_database):
        notice = (
            "Prefect's database could not be read, so it starts afresh. No memory is lost, only the history"
            " of runs and any change to a schedule."
        )
        set_aside(home, "prefect", with_logs(home.prefect_database), notice)

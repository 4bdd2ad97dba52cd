"""Knowing which of the user's files have changed, and showing in status those that cannot be read."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engram.base.files import path_text
from engram.base.ids import derive_id
from engram.runtime.failures import Problems
from engram.storage.ledger.marks import FILE_MARK

_FAULTY = "!"
_PROBLEMS_SHOWN = 3


def signature(path: Path) -> str:
    """It changes with the file's content or permissions. Empty for a file that is not there."""
    stats = []
    for each in (path, Path(f"{path}-wal")):  # A SQLite database grows in its log.
        with suppress(OSError):
            stat = each.stat()
            stats.append((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return derive_id(stats) if stats else ""


def is_unchanged(problems: Problems, path: Path, mark: str | None, now: str) -> bool:
    """Whether the file can be skipped. A faulty one is read again after a restart, to report its fault."""
    return mark == now or (mark == now + _FAULTY and _topic(path) in problems)


def note_reading(problems: Problems, path: Path, now: str, faults: Sequence[str] = ()) -> str:
    """Shows `faults` in status, or clears them, and returns the mark to keep for `is_unchanged`."""
    if not faults:
        problems.pop(_topic(path), None)
        return now
    more = len(faults) - _PROBLEMS_SHOWN
    rest = f" Run `engram ingest --dry-run` on it for {more} more." if more > 0 else ""
    problems[_topic(path)] = f"{path_text(path)}: {' '.join(faults[:_PROBLEMS_SHOWN])}{rest}"
    return now + _FAULTY


def clear_vanished(problems: Problems, folder: Path) -> None:
    """Take the problems of files that no longer exist out of status."""
    for topic in list(problems):
        path = Path(topic.removeprefix("file:"))
        if topic.startswith("file:") and path.is_relative_to(folder) and not signature(path):
            problems.pop(topic, None)


def source_mark(record: str, path: Path | str) -> dict[str, str]:
    """Record an import's path, so that forgetting can name the files that still hold the text."""
    return {FILE_MARK + record: path_text(path)}


def _topic(path: Path) -> str:
    return f"file:{path}"

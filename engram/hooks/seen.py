"""Knowing which of the user's files have changed, and showing in status those that cannot be read."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engram.base.files import path_text
from engram.base.ids import derive_id
from engram.runtime.engine import Engine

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


def is_unchanged(engine: Engine, path: Path, mark: str | None, now: str) -> bool:
    """A faulty file is read again after a restart, because status has forgotten the cause."""
    return mark == now or (mark == now + _FAULTY and _topic(path) in engine.problems)


def note_reading(engine: Engine, path: Path, now: str, problems: Sequence[str] = ()) -> str:
    """Shows `problems` in status, or clears them, and returns the mark to keep for `is_unchanged`."""
    if not problems:
        engine.problems.pop(_topic(path), None)
        return now
    more = len(problems) - _PROBLEMS_SHOWN
    rest = f" Run `engram ingest --dry-run` on it for {more} more." if more > 0 else ""
    engine.problems[_topic(path)] = f"{path_text(path)}: {' '.join(problems[:_PROBLEMS_SHOWN])}{rest}"
    return now + _FAULTY


def clear_vanished(engine: Engine, folder: Path) -> None:
    """Removing a faulty file is one way to put it right."""
    for topic in list(engine.problems):
        path = Path(topic.removeprefix("file:"))
        if topic.startswith("file:") and path.is_relative_to(folder) and not signature(path):
            engine.problems.pop(topic, None)


def source_mark(record: str, path: Path | str) -> dict[str, str]:
    """Forgetting tells the user which of their files still hold the text."""
    return {f"file:{record}": path_text(path)}


def _topic(path: Path) -> str:
    return f"file:{path}"

"""Atomic and durable file writes."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def sync_to_drive(path: Path | str) -> None:
    """Makes a file's content, or a folder's names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        # On macOS, fsync stops at the drive's cache. Some network file systems have nothing more.
        if hasattr(fcntl, "F_FULLFSYNC"):
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Appears at `path` once complete, readable by its owner only. A link there is replaced, not followed."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            yield file
        sync_to_drive(temporary)
        os.replace(temporary, path)
        with suppress(OSError):  # Not every folder that takes a file can be opened or synced.
            sync_to_drive(path.parent)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode())


def path_text(path: Path | str) -> str:
    """The path as valid UTF-8, which JSON and SQLite need and a file's name may not be."""
    return os.fsencode(path).decode(errors="replace")

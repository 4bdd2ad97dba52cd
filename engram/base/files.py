"""Writing files so that nobody sees half of one."""

import os
from pathlib import Path


def write_atomically(path: Path, text: str) -> None:
    """The file is readable by its owner only. A link at `path` is replaced, not followed."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def path_text(path: Path | str) -> str:
    """A file's name need not be valid UTF-8, which JSON and SQLite insist on."""
    return os.fsencode(path).decode(errors="replace")

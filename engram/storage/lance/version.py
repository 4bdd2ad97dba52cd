"""The store's format, which can be read without the second that importing LanceDB takes."""

from pathlib import Path

STORE_FORMAT = 3
"""The number of migrations in `engram.storage.lance.schema`."""


def store_version(folder: Path) -> int:
    try:
        return int((folder / "VERSION").read_text())
    except (FileNotFoundError, ValueError):
        # The first migration, which ends with this table, would empty them. The others can be repeated.
        return int(any(folder.glob("notes.lance/_versions/*.manifest")))

"""The store's format, which can be read without the second that importing LanceDB takes."""

from pathlib import Path

STORE_FORMAT = 3
"""The number of migrations in `engram.storage.lance.schema`."""


def store_version(folder: Path) -> int:
    marker = folder / "VERSION"
    return int(marker.read_text()) if marker.exists() else 0

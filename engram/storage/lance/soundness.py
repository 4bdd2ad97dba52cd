"""Whether a table's files can be read. Nothing may write to it meanwhile."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import lancedb

from engram.storage.lance.spares import Spares, ends_properly

Value = TypeVar("Value")

ROWS_PER_READ = 500
_JSON_COLUMNS = ("packed", "digest")
_SYSTEM_ERROR = re.compile(r"os error (?!2\)|5\)|22\))|Permission denied")
"""All but a missing file, an unreadable block and a seek before the start, which damage can cause."""


def open_afresh(table: Path, version: int | None = None) -> Any:
    """With caches of its own, which know nothing of what the files once held."""
    caches = lancedb.Session(index_cache_size_bytes=16 << 20, metadata_cache_size_bytes=16 << 20)
    return lancedb.connect(table.parent, session=caches).open_table(table.stem, version=version)


def unless_damaged(read: Callable[[], Value]) -> Value | None:
    """LanceDB has no class for damage. A lack of permission or of descriptors must not be taken for it."""
    try:
        return read()
    except Exception as error:
        if isinstance(error, MemoryError) or _SYSTEM_ERROR.search(str(error)):
            raise
        return None


def manifest_opens(manifest: Path) -> bool:
    """Tried on its own, because LanceDB opens no older version while the newest is damaged."""
    with tempfile.TemporaryDirectory() as folder:
        versions = Path(folder, "alone.lance", "_versions")
        versions.mkdir(parents=True)
        shutil.copy(manifest, versions)
        return unless_damaged(lambda: open_afresh(versions.parent).schema) is not None


def checked(rows: Any) -> Any:
    """Lance's files have no checksums, so overwritten bytes may come back as values."""
    rows.validate(full=True)
    for name in set(_JSON_COLUMNS).intersection(rows.schema.names):
        for value in rows[name].to_pylist():
            json.loads(value)
    return rows


def looks_sound(table: Path) -> bool:
    """Reads only the end of each file, and the ids. If it says no, `is_sound` decides."""
    if Spares(table).is_ahead() or not all(map(ends_properly, table.rglob("*.*"))):
        return False
    return bool(unless_damaged(lambda: _ids_are_readable(open_afresh(table))))


def is_sound(table: Path) -> bool:
    """Reads every manifest, row and index."""
    if Spares(table).is_ahead() or not all(map(ends_properly, table.glob("_indices/*/*.*"))):
        return False

    def read_everything() -> bool:
        opened = open_afresh(table)
        opened.list_versions()  # A clean-up, and so forgetting, reads the old manifests too.
        for index in opened.list_indices():
            opened.prewarm_index(index.name)
        return rows_are_readable(opened)

    return bool(unless_damaged(read_everything))


def rows_are_readable(opened: Any) -> bool:
    batches = opened.search().limit(None).to_batches(ROWS_PER_READ)
    return bool(sum(len(checked(batch)) for batch in batches) == opened.count_rows())


def _ids_are_readable(opened: Any) -> bool:
    return bool(len(opened.search().select(["id"]).limit(None).to_arrow()) == opened.count_rows())

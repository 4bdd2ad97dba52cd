"""Making a damaged table whole, by the gentlest means that works.

None of them brings back what was forgotten. A forgetting that has finished has left no older version and no
deleted row in any file, and one that has not is still in the ledger's journal, to be applied again.
"""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lancedb
import pyarrow as pa

from engram.base.errors import Damaged
from engram.base.files import atomic_file, sync_to_drive, write_atomically
from engram.base.home import Home
from engram.storage.damage import Store, set_aside
from engram.storage.lance.durable import FolderSync
from engram.storage.lance.indexes import KEYWORD_INDEX, tend_indexes
from engram.storage.lance.schema import MIGRATIONS
from engram.storage.lance.soundness import (
    ROWS_PER_READ,
    checked,
    is_sound,
    looks_sound,
    manifest_opens,
    open_afresh,
    rows_are_readable,
    unless_damaged,
)
from engram.storage.lance.spares import Spares, manifests, version_of
from engram.storage.lance.table import ROWS_PER_FILE
from engram.storage.lance.version import store_version
from engram.storage.ledger.ledger import Ledger

TABLES: tuple[Store, ...] = ("memories", "notes")
LOSS_MARK = "lost-rows"
"""Set before rows may go missing, and until the work that can bring them back is queued."""
_REDONE = (
    "Facts are learned again from the latest conversations that were saved, and watched files are read again."
    " What else was imported comes back when you ingest it again."
)


def table_folder(home: Home, name: Store) -> Path:
    return home.store / f"{name}.lance"


def mend_before_opening(home: Home, ledger: Ledger, *, or_start_empty: bool) -> None:
    finish_rebuilding(home)
    for name in TABLES if store_version(home.store) else ():
        if not (looks_sound(table := table_folder(home, name)) or is_sound(table)):
            ledger.marks.set(LOSS_MARK, name)
            mend(home, name, ledger.changes.gone(), or_start_empty=or_start_empty)
            # An older version may lack a migration, and all but the first can be repeated.
            write_atomically(home.store / "VERSION", "1\n")


def mend(home: Home, name: Store, gone: set[str], *, or_start_empty: bool = False) -> None:
    """For an unsound table that nobody is using. No older version brings back the ids `gone`."""
    table = table_folder(home, name)
    _restore_spares(home, name)
    versions = manifests(table)
    readable = [path for path in versions if manifest_opens(path)]
    if not (readable or or_start_empty):
        raise Damaged(
            f"No version of {table} can be opened. Put that folder back from a backup, or run `engram repair`"
            " to set it aside and go on without what it held."
        )
    if readable and (broken := [path for path in versions if path not in readable]):
        notice = f"an old version of the {name} table could not be read. Nothing was lost."
        if versions[0] in broken:
            notice = (
                f"the newest version of the {name} table could not be read, so the last sound one was opened."
                f" Work that was not finished is done again. {_REDONE}"
            )
        set_aside(home, name, broken, notice)
    if Spares(table).is_ahead():  # Its spare was of no use either.
        Spares(table).clear()
    if not is_sound(table):
        _rebuild(home, name, [open_afresh(table, version_of(path)) for path in readable], gone)


def finish_rebuilding(home: Home) -> None:
    """A crash may have left a new table half made, or whole but not yet in its place."""
    for name in TABLES:
        table, new = table_folder(home, name), _workshop(home) / f"{name}.lance"
        if not table.exists() and (_workshop(home) / "whole").exists() and new.exists():
            new.rename(table)
            sync_to_drive(home.store)
    if _workshop(home).exists():
        shutil.rmtree(_workshop(home))


def _workshop(home: Home) -> Path:
    return home.store / "rebuilding"


def _restore_spares(home: Home, name: Store) -> None:
    if differences := Spares(table_folder(home, name)).differences():
        notice = f"a file of the {name} table was replaced by its spare copy. Nothing was lost."
        set_aside(home, name, differences, notice)
        for original, spare in differences.items():
            original.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(original) as file:
                file.write(spare.read_bytes())


def _rebuild(home: Home, name: Store, versions: list[Any], gone: set[str]) -> None:
    """A new table of the rows that can be read. The old one is set aside whole."""
    table = table_folder(home, name)
    try:
        database = lancedb.connect(_workshop(home))
        if versions:
            new = database.create_table(name, schema=versions[0].schema, mode="overwrite")
            _fill(new, versions, gone)
        else:
            for migrate in MIGRATIONS:
                migrate(database)
            new = database.open_table(name)
        if not is_sound(_workshop(home) / table.name):
            raise Damaged(f"{table} is damaged, and a new copy cannot be read either. Check the disk.")
        (_workshop(home) / "whole").touch()
        FolderSync(str(_workshop(home))).sync()
        saved, held = new.count_rows(), unless_damaged(versions[0].count_rows) if versions else None
        outcome = f"Rows saved: {saved:,}." if held is None else f"Rows saved: {saved:,} of {held:,}."
        if held is None or saved < held:
            outcome += f" {_REDONE}"
        Spares(table).clear()
        set_aside(home, name, [table], f"files of the {name} table could not be read. {outcome}")
    finally:
        finish_rebuilding(home)


def _fill(new: Any, versions: list[Any], gone: set[str]) -> None:
    """The newest version's rows, and for those that cannot be read, the last sound version's."""
    newest, *older = versions
    count = unless_damaged(newest.count_rows)
    seen: set[str] = set()
    _add(new, _readable_rows(newest, 0, count or 0), seen)
    if count is None or len(seen) < count:
        alike = (version for version in older if version.schema == newest.schema)
        sound = next(
            (version for version in alike if unless_damaged(partial(rows_are_readable, version))), None
        )
        if sound is not None:
            _add(new, _readable_rows(sound, 0, sound.count_rows()), seen | gone)
    if "keywords" in new.schema.names:
        new.create_index("keywords", config=KEYWORD_INDEX)
        tend_indexes(new)


def _readable_rows(opened: Any, start: int, end: int) -> Iterator[Any]:
    step = ROWS_PER_READ if end - start > ROWS_PER_READ else 1
    if end - start <= ROWS_PER_READ:
        rows = unless_damaged(lambda: checked(opened.take_offsets(list(range(start, end))).to_arrow()))
        if rows is not None:
            yield rows
        if rows is not None or end - start == 1:
            return
    for first in range(start, end, step):
        yield from _readable_rows(opened, first, min(first + step, end))


def _add(new: Any, pieces: Iterator[Any], seen: set[str]) -> None:
    gathered: list[Any] = []
    size = 0

    def write() -> None:
        if size:
            new.add(pa.concat_tables(gathered), on_bad_vectors="null")
        gathered.clear()

    for rows in pieces:
        ids = rows["id"].to_pylist()
        gathered.append(rows.filter(pa.array([key not in seen for key in ids], pa.bool_())))
        seen.update(ids)
        if (size := size + len(gathered[-1])) >= ROWS_PER_FILE:
            write()
            size = 0
    write()

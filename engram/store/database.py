"""Opening the LanceDB folder."""

from pathlib import Path

import lancedb

from engram.files import write_atomically
from engram.store.memories import Memories
from engram.store.notes import Notes
from engram.store.schema import MIGRATIONS
from engram.store.version import store_version


def open_store(folder: Path) -> tuple[Memories, Notes]:
    # LanceDB would keep the indexes of past versions in memory, up to gigabytes.
    caches = lancedb.Session(index_cache_size_bytes=128 << 20, metadata_cache_size_bytes=16 << 20)
    database = lancedb.connect(folder, session=caches)
    for number, migrate in list(enumerate(MIGRATIONS, 1))[store_version(folder) :]:
        migrate(database)
        write_atomically(folder / "VERSION", f"{number}\n")
    return Memories(database.open_table("memories")), Notes(database.open_table("notes"))

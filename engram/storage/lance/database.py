"""Opening the LanceDB folder."""

from pathlib import Path

import lancedb

from engram.base.files import write_atomically
from engram.storage.lance.memories import Memories
from engram.storage.lance.notes import Notes
from engram.storage.lance.schema import MIGRATIONS
from engram.storage.lance.version import store_version


def open_store(folder: Path) -> tuple[Memories, Notes]:
    database = lancedb.connect(folder)
    for number, migrate in list(enumerate(MIGRATIONS, 1))[store_version(folder) :]:
        migrate(database)
        write_atomically(folder / "VERSION", f"{number}\n")
    return Memories(folder), Notes(folder, "notes")

"""Writing everything that a home knows, as it was at one moment."""

import json
import tempfile
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from importlib.metadata import version
from typing import IO

from pydantic import JsonValue

from engram.base import clock
from engram.base.home import Home
from engram.forgetting.journal import finish_forgetting
from engram.operations.backup.form import FORMAT, LEDGER_TABLES, VERSION, Contents, line
from engram.operations.backup.reader import EVENT
from engram.operations.backup.restore import undo_unfinished_import
from engram.operations.pauses import PAUSES_MARK
from engram.operations.repair import tend_stores
from engram.runtime.engine import Engine
from engram.storage.lance.memories import Memories
from engram.storage.lance.notes import Notes
from engram.storage.ledger.ledger import Ledger
from engram.storage.spool import waiting

LOCAL_MARKS = ("embedder", PAUSES_MARK)
"""They describe this home's vectors and deployments, which are not exported."""

Entries = Generator[tuple[str, JsonValue], None, None]


def snapshot(engine: Engine) -> tuple[IO[bytes], Contents]:
    """The export in a file without a name, so a slow reader holds nothing up and a crash leaves nothing."""
    file = tempfile.TemporaryFile(dir=engine.home.path)  # noqa: SIM115
    counts: Counter[str] = Counter()
    try:
        with engine.writing:
            tend_stores(engine, thorough=True)
            undo_unfinished_import(engine)
            finish_forgetting(engine)
            now, release = clock.now().isoformat(), version("engram-flows")
            file.write(line("header", {"format": FORMAT, "version": VERSION, "at": now, "engram": release}))
            # In the order in which text travels, so that what moves on meanwhile is met again.
            _write(file, _spooled(engine.home), counts)
            with engine.ledger.transaction():
                _write(file, _ledger(engine.ledger), counts)
            _write(file, _stored(engine.memories, engine.notes), counts)
        file.write(line("end", {"counts": dict(counts)}))
        file.seek(0)
    except BaseException:
        file.close()
        raise
    return file, Contents.of(counts)


def _write(file: IO[bytes], entries: Entries, counts: Counter[str]) -> None:
    with closing(entries):  # A full disk must not leave a table open for reading.
        for kind, data in entries:
            file.write(line(kind, data))
            counts[kind] += 1


def _spooled(home: Home) -> Entries:
    for path in waiting(home):
        try:
            event = json.loads(path.read_bytes())
            EVENT.validate_python(event)
        except (FileNotFoundError, ValueError):
            continue  # It is in the ledger by now, or else it is no event and will be set aside.
        yield "event", event


def _ledger(ledger: Ledger) -> Entries:
    for kind, table in LEDGER_TABLES.items():
        for row in ledger.db.each(f"SELECT * FROM {table}"):
            if not (kind == "mark" and row["key"] in LOCAL_MARKS):
                yield kind, dict(row)


def _stored(memories: Memories, notes: Notes) -> Entries:
    for rows in memories.batches(["kind", "packed"], None):
        yield from ((row["kind"], json.loads(row["packed"])) for row in rows)
    for note in notes.select(None):
        yield "note", note.model_dump(mode="json")

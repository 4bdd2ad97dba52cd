"""What `engram ingest` sends, for a `World`, which no command can reach."""

from datetime import UTC

from engram.sources.detect import read_file
from engram.sources.parts import parts_of


def send_file(world, path, text=None, **options):
    """Returns the file's record."""
    if text is not None:
        path.write_text(text)
    for part in parts_of(read_file(path, UTC), path):
        queued = world.post("/imports/parts", {"options": options, "part": part.model_dump(mode="json")})
    return queued["records"][str(path)]


def ingest(world, path, text=None, **options):
    record = send_file(world, path, text, **options)
    world.settle()
    return record


def texts(world, **query):
    return sorted(fact["text"] for fact in world.facts(status="active", **query))


def writes(world):
    """It goes up whenever anything is stored, embedded or changed."""
    return world.engine.memories._table.version

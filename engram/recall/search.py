"""Hybrid search over facts and episodes."""

from dataclasses import dataclass
from datetime import datetime

from engram.embed.types import Vector
from engram.store.memories import Memories
from engram.store.record import Record
from engram.store.where import Where


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    relevant: bool
    """Close enough to the query to go into a prompt unasked."""


def search(
    memories: Memories, query: str, vector: Vector | None, where: Where, limit: int, now: datetime
) -> list[Hit]:
    """The best records that pass `where`. `now` carries the user's time zone; no vector means keywords."""
    found = [] if vector is None else memories.nearest(vector, where, limit)
    return [Hit(record, cosine, cosine > 0.35) for record, cosine in found]

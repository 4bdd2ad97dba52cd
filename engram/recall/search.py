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
    near = [] if vector is None else memories.nearest(vector, where, max(limit, 40))
    lists = [(1.5, [pair for pair in near if pair[1] > 0.2])]
    for weight, column in ((0.6, "text"), (0.4, "context")):
        found = memories.matching(query[:1000], column, where, max(limit, 40))
        lists.append((weight, [(record, score / found[0][1]) for record, score in found]))
    records = {record.id: record for _, found in lists for record, _ in found}
    scores = dict.fromkeys(records, 0.0)
    for weight, found in lists:
        for record, score in found:
            scores[record.id] += weight * score
    best = sorted(scores, key=lambda key: -scores[key])[:limit]
    return [Hit(records[key], scores[key], scores[key] > (0.5 if vector is None else 0.9)) for key in best]

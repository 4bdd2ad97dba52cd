"""Searching on behalf of a session."""

import string
import time
from collections.abc import Sequence
from datetime import datetime

from engram.embed.types import QueryVector
from engram.engine import Engine
from engram.model import Memory
from engram.model.fields import Kind
from engram.places import Place
from engram.recall.rerank import RERANKED
from engram.recall.search import Hit, search
from engram.store import where
from engram.text.redact import redact


def find(
    engine: Engine, query: str, condition: where.Where, limit: int, *, unasked: bool = False
) -> list[Hit]:
    if not query.strip(string.whitespace + string.punctuation):
        return []  # Its vector would be near whatever is short.
    embedder = engine.models.embedder

    def embed(text: str) -> QueryVector | None:
        # The embedder may be somebody's server.
        return embedder.embed_query(redact(text)) if engine.vectors_are_current else None

    return search(engine.memories, query, condition, limit, datetime.now(engine.zone), embed, unasked=unasked)


def recall(
    engine: Engine,
    place: Place,
    query: str,
    limit: int = 10,
    kinds: Sequence[Kind] = ("fact", "episode"),
    *,
    history: bool = False,
) -> list[Memory]:
    started = time.monotonic()
    kind = where.equals(kind=kinds[0]) if len(set(kinds)) == 1 else None
    condition = where.all_of(place.viewer.visible(), kind, None if history else where.CURRENT)
    if reranker := engine.models.reranker:
        hits = reranker.reorder(query, find(engine, query, condition, max(limit, RERANKED)))[:limit]
    else:
        hits = find(engine, query, condition, limit)
    ids = [hit.record.id for hit in hits]
    engine.ledger.activity.add_later("recalls", route="recall", seconds=time.monotonic() - started, ids=ids)
    return [hit.record.to_memory(hit.score) for hit in hits]

"""Searching on behalf of a session."""

import string
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from engram.base import clock
from engram.domain.vectors import QueryVector
from engram.model import Memory
from engram.model.fields import Kind
from engram.recall.repeats import distinct, is_listing, sources_first
from engram.recall.rerank import reranked
from engram.recall.search import Hit, search
from engram.runtime.as_of import current_on
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.text.redact import redact

_SPARE = 20
"""Hits beyond the limit, which take the places of copies."""


def find(
    engine: Engine, query: str, condition: where.Where, limit: int, *, unasked: bool = False
) -> list[Hit]:
    if not query.strip(string.whitespace + string.punctuation):
        return []  # Its vector would be near whatever is short.
    embedder = engine.models.embedder

    def embed(text: str) -> QueryVector | None:
        # The embedder may be somebody's server.
        return embedder.embed_query(redact(text)) if engine.vectors_are_current else None

    return search(engine.memories, query, condition, limit, clock.now(engine.zone), embed, unasked=unasked)


def recall(
    engine: Engine,
    caller: Caller,
    query: str,
    limit: int = 10,
    kinds: Sequence[Kind] = ("fact", "episode"),
    *,
    history: bool = False,
    as_of: date | None = None,
) -> list[Memory]:
    started = time.monotonic()
    kind = where.equals(kind=kinds[0]) if len(set(kinds)) == 1 else None
    condition = where.all_of(recallable(engine, caller, history, as_of), kind)
    hits = _candidates(engine, query, condition, limit, with_facts="fact" in kinds)
    if reranker := engine.models.reranker:
        hits = reranked(reranker, query, hits)
    hits = _without_listings(sources_first(query, hits), limit)[:limit]
    ids = [hit.record.id for hit in hits]
    engine.ledger.activity.add_later("recalls", route="recall", seconds=time.monotonic() - started, ids=ids)
    return [hit.record.to_memory(hit.score) for hit in hits]


def recallable(engine: Engine, caller: Caller, history: bool, as_of: date | None) -> where.Where:
    visible = caller.viewer.visible()
    if as_of:
        return where.all_of(visible, current_on(engine.memories, visible, as_of, engine.zone))
    return where.all_of(visible, None if history else where.FINDABLE)


def _candidates(
    engine: Engine, query: str, condition: where.Where, limit: int, *, with_facts: bool
) -> list[Hit]:
    hits = find(engine, query, condition, limit + _SPARE)
    by_assistant = sum(hit.record.role == "assistant" for hit in hits)
    if with_facts and len(hits) == limit + _SPARE and by_assistant * 2 > len(hits):
        # The assistant's repetitions may have crowded out what they repeat.
        rest = find(
            engine, query, where.all_of(condition, where.negate(where.equals(role="assistant"))), limit
        )
        found = {hit.record.id for hit in hits}
        hits += [replace(h, score=min(h.score, hits[-1].score)) for h in rest if h.record.id not in found]
    return distinct(hits)


def _without_listings(hits: list[Hit], limit: int) -> list[Hit]:
    """A summary by the rules is left out when it matches by listing a fact that is itself a result."""
    facts = {hit.record.id for hit in hits[: limit + 1] if hit.record.kind == "fact"}
    return [hit for hit in hits if not (is_listing(hit.record) and facts.intersection(hit.record.evidence))]

"""Keeping all stored vectors from one embedder."""

from collections.abc import Sequence

from engram.base.batching import batched
from engram.domain.outcome import NewWork
from engram.domain.payloads import Enrich
from engram.runtime.engine import Engine

_IDS_PER_JOB = 64
"""A second or two of embedding, which is how long live work can be kept waiting."""


def enrich_work(ids: Sequence[str], *, bulk: bool, vectors_only: bool = False) -> list[NewWork]:
    return [
        NewWork.of("enrich", Enrich(ids=part, vectors_only=vectors_only), bulk=bulk, weight=len(part))
        for part in batched(ids, _IDS_PER_JOB)
    ]


def adopt_embedder(engine: Engine, dimension: int) -> None:
    """Switch the store to the configured embedder. Call it with the first vectors that it has made."""
    if engine.vectors_are_current and dimension == engine.memories.dimension:
        return
    ids = []
    if engine.stored_embedder is not None or dimension != engine.memories.dimension:
        engine.memories.reset_vectors(dimension)
        ids = engine.memories.ids(None)
    with engine.ledger.transaction():
        engine.queue(*enrich_work(ids, bulk=True, vectors_only=True))
        engine.ledger.marks.set("embedder", engine.models.embedder.name)
    engine.stored_embedder = engine.models.embedder.name

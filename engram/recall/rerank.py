"""The optional second opinion: a cross-encoder reads the query together with each of the best hits."""

from dataclasses import replace

from engram.domain.record import Record
from engram.inference.reranker import Reranker
from engram.recall.search import Hit
from engram.storage.lance.digest import speaker_name

RERANKED = 20
_WEIGHT = 0.03
"""Among the best hits, this gives the logits about the spread of the first ranking's scores."""


def _passage(record: Record) -> str:
    name = speaker_name(record)
    return f"{name}: {record.text}" if name else record.text


def reranked(reranker: Reranker, query: str, hits: list[Hit]) -> list[Hit]:
    """The hits as they are while the model is missing."""
    best = hits[:RERANKED]
    logits = reranker.logits(query, [_passage(hit.record) for hit in best]) if len(hits) > 1 else None
    if logits is None:
        return hits
    # Scores only rise, so the hits that were not read stay below.
    best = [
        replace(hit, score=round(hit.score + _WEIGHT * (logit - min(logits)), 4))
        for hit, logit in zip(best, logits, strict=True)
    ]
    return sorted(best, key=lambda hit: hit.score, reverse=True) + hits[RERANKED:]

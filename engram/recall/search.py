"""Hybrid search over facts and episodes."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from engram.embed.types import Vector
from engram.recall.question import Question, read_question
from engram.recall.signals import Evidence, Scores, weigh
from engram.store.candidates import Candidates
from engram.store.memories import Memories
from engram.store.record import Record
from engram.store.where import Where

WEIGHTS = {
    "words": 0.40,
    "meaning": 0.50,
    "speaker": 0.28,
    "entity": 0.15,
    "period": 0.44,
    "answers_when": 0.18,
    "tells_time": 0.02,
    "tells_deed": 0.04,
    "asking": -0.10,
    "opens_thread": 0.06,
    "thread": 0.12,
    "reply": 0.12,
    "nearby": 0.10,
}
_IMPORTANCE = 0.02
_BY_WORDS, _BY_MEANING = 80, 40
_NOISE_COSINE = 0.2


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    relevant: bool
    """Close enough to the query to go into a prompt unasked."""


def search(
    memories: Memories,
    query: str,
    vector: Vector | None,
    where: Where,
    limit: int,
    now: datetime,
    *,
    embed: Callable[[str], Vector | None] | None = None,
) -> list[Hit]:
    """The best records that pass `where`. `now` carries the user's time zone; no vector means keywords.

    Given `embed` in place of a vector, it embeds the query itself, once it knows who is asked about.
    """
    rarity = memories.rarity()
    question = read_question(query, now.date(), rarity)
    found = memories.matching(question.terms, where, max(_BY_WORDS, limit))
    question = question.among({row.name for row in found.digests if row.name})
    if vector is None and embed:
        vector = embed(question.in_first_person())
    if vector is not None:
        found |= memories.near(vector, where, max(_BY_MEANING, limit))
    if not found:
        return []
    evidence = weigh(question, found, vector, rarity, now.tzinfo or UTC)
    return _best(question, found, evidence, limit)


def _best(question: Question, found: Candidates, evidence: Evidence, limit: int) -> list[Hit]:
    signals = evidence.signals
    scores: Scores = np.sum([WEIGHTS[name] * values for name, values in signals._asdict().items()], axis=0)
    matches = (signals.words > 0) | (evidence.cosines >= _NOISE_COSINE) | (signals.speaker > 0)
    relevant = _relevant(question, found, evidence)
    order = [row for row in np.argsort(-scores, kind="stable") if matches[row]]
    # Importance only breaks ties, so it is looked up for those within its reach of the cut.
    cut = scores[order[:limit][-1]] - _IMPORTANCE if order[:limit] else np.inf
    hits = []
    for row in (row for row in order if scores[row] >= cut):
        record = found.record(row)
        score = float(scores[row]) + _IMPORTANCE * record.importance_now()
        hits.append(Hit(record, round(score, 4), bool(relevant[row])))
    return sorted(hits, key=lambda hit: (hit.score, hit.record.said_at), reverse=True)[:limit]


def _relevant(question: Question, found: Candidates, evidence: Evidence) -> NDArray[np.bool_]:
    return evidence.signals.meaning + 0.4 * evidence.signals.words > 0.5

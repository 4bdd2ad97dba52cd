"""Hybrid search over facts and episodes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from engram.domain.record import Record
from engram.domain.vectors import QueryVector
from engram.recall.question import Question, read_question
from engram.recall.relevance import relevant
from engram.recall.signals import Evidence, Scores, weigh
from engram.recall.speakers import with_known_names
from engram.storage.lance.candidates import Candidates
from engram.storage.lance.memories import Memories
from engram.storage.lance.where import OWN_FACTS, Where, all_of, between
from engram.text.chunks import clip_middle

WEIGHTS = {
    "words": 0.38,
    "meaning": 0.19,
    "stands_out": 0.27,
    "speaker": 0.25,
    "speakers_meaning": 0.20,
    "entity": 0.15,
    "period": 0.31,
    "answers_when": 0.08,
    "answers_name": 0.19,
    "tells_time": 0.06,
    "tells_name": 0.08,
    "tells_number": 0.10,
    "tells_deed": 0.07,
    "asking": -0.13,
    "assistant": -0.25,
    "opens_thread": 0.10,
    "thread": 0.17,
    "reply": 0.23,
    "nearby": 0.14,
    "second_hop": 0.06,
}
"""`python -m training.recall_weights` fits them."""
_QUERY_CHARS = 2_000
_IMPORTANCE = 0.02
_BY_WORDS, _BY_MEANING, _BY_TIME, _OWN = 80, 40, 30, 20
_NOISE_COSINE = 0.2
_beside = ThreadPoolExecutor(thread_name_prefix="keywords")


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    relevant: bool
    """Close enough to the query to go into a prompt unasked."""


def search(
    memories: Memories,
    query: str,
    where: Where,
    limit: int,
    now: datetime,
    embed: Callable[[str], QueryVector | None],
    *,
    unasked: bool = False,
) -> list[Hit]:
    """The best records that pass `where`. `now` carries the user's time zone.

    Where `embed` gives None, keywords decide.
    `unasked` gives relevant hits only, and keeps text from outside from crowding out the user's own.
    """
    weighed = gather(memories, query, where, limit, now, embed, unasked=unasked)
    return _best(*weighed, limit, unasked) if weighed else []


def gather(
    memories: Memories,
    query: str,
    where: Where,
    limit: int,
    now: datetime,
    embed: Callable[[str], QueryVector | None],
    *,
    unasked: bool = False,
) -> tuple[Question, Candidates, Evidence] | None:
    """The candidates of a search, if there are any, and what speaks for each."""
    sample, zone = memories.sample(where), now.tzinfo or UTC
    text = with_known_names(clip_middle(query, _QUERY_CHARS), sample)
    question = read_question(text, now.date(), sample.rarity)
    if unasked and question.is_manners:
        return None

    def by_meaning(text: str) -> tuple[QueryVector | None, Candidates]:
        vector = embed(text)
        return vector, memories.near(
            vector.vector, where, max(_BY_MEANING, limit)
        ) if vector else Candidates.none()

    by_words = _beside.submit(memories.matching, question.terms, where, max(_BY_WORDS, limit))
    # Who is asked about shows only in the keywords' hits. The sample's speakers nearly always foretell it.
    foreseen = question.among(sample.speakers).in_first_person()
    vector, near = by_meaning(foreseen)
    found = by_words.result()
    question = question.among(sample.speakers | {row.name for row in found.digests if row.name})
    if question.in_first_person() != foreseen:
        vector, near = by_meaning(question.in_first_person())
    found |= near
    if unasked and len(found) >= _BY_MEANING:
        own = all_of(where, OWN_FACTS)
        found |= (
            memories.near(vector.vector, own, _OWN)
            if vector
            else memories.matching(question.terms, own, _OWN)
        )
    if question.period:
        then = all_of(where, between("said_at", *question.period.bounds(zone)))
        found |= memories.near(vector.vector, then, _BY_TIME) if vector else memories.some(then, _BY_TIME)
    return (question, found, weigh(question, found, vector, sample.rarity, zone)) if found else None


def _best(question: Question, found: Candidates, evidence: Evidence, limit: int, unasked: bool) -> list[Hit]:
    signals = evidence.signals
    scores: Scores = np.sum([WEIGHTS[name] * values for name, values in signals._asdict().items()], axis=0)
    close = relevant(question, found, evidence)
    matches = (signals.words > 0) | (evidence.cosines >= _NOISE_COSINE) | (signals.speaker > 0)
    eligible = close if unasked else close | matches | (signals.period == 1)
    order = [row for row in np.argsort(-scores, kind="stable") if eligible[row]]
    if unasked:
        surplus = set([row for row in order if found.digests[row].origin == "external"][limit // 4 :])
        order = [row for row in order if row not in surplus]
    # Importance only breaks ties, so it is looked up for those within its reach of the cut.
    cut = scores[order[:limit][-1]] - _IMPORTANCE if order[:limit] else np.inf
    hits = []
    for row in (row for row in order if scores[row] >= cut):
        record = found.record(row)
        score = float(scores[row]) + _IMPORTANCE * record.importance_now()
        hits.append(Hit(record, round(score, 4), bool(close[row])))
    return sorted(hits, key=lambda hit: (hit.score, hit.record.said_at), reverse=True)[:limit]

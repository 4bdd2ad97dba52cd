"""What speaks for each candidate. docs/recall.md gives the reason for every signal."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo
from itertools import product, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engram.domain.vectors import QueryVector
from engram.recall.periods import Period
from engram.recall.question import Question
from engram.storage.lance.candidates import Candidates, Rarity
from engram.storage.lance.digest import Digest
from engram.text.terms import terms as terms_of

Scores = NDArray[np.float64]

_SATURATION = 0.8  # BM25's k1
_LENGTH_PENALTY = 0.3  # BM25's b
_USUAL_TERMS = 15
_NEIGHBOURS_WORD = 0.25
_LABELS_WORD = 0.7
_DAY = 86_400
_DAYS_TOLD_BEFORE, _DAYS_TOLD_AFTER = 2, 7
_BACKGROUND_RANK = 40
_TURNS_AROUND, _FADING = 4, 0.7
_NAMED_SECOND = 0.65
_LEADS, _FAINT_HOP = 5, 0.1
_READ_CHARS = 1_000
_NAME = re.compile(r" (?<=[\w,] )([A-Z][a-z]+)")
_DIGIT = re.compile(r"\d")


class Signals(NamedTuple):
    """One value for each candidate, or one weight."""

    words: Scores
    meaning: Scores
    stands_out: Scores
    speaker: Scores
    speakers_meaning: Scores
    entity: Scores
    period: Scores
    answers_when: Scores
    answers_name: Scores
    tells_time: Scores
    tells_name: Scores
    tells_number: Scores
    tells_deed: Scores
    asking: Scores
    assistant: Scores
    opens_thread: Scores
    thread: Scores
    reply: Scores
    nearby: Scores
    second_hop: Scores


class Evidence(NamedTuple):
    signals: Signals
    cosines: Scores
    """On a scale where unrelated texts have about 0. NaN without a vector."""
    own_share: Scores
    """The share of the question's terms, by rarity, that the row itself holds."""
    own_rarity: Scores
    """The summed rarity of those terms."""
    holds_name: NDArray[np.bool_]
    """It holds a word that the question writes like a name."""


def weigh(
    question: Question, found: Candidates, vector: QueryVector | None, rarity: Rarity, zone: tzinfo
) -> Evidence:
    rows, keywords = found.digests, found.keywords()
    # Squared, as in TF-IDF: once for the query and once for the row.
    rarities = np.array([rarity(term) for term in question.terms]) ** 2
    own, beside = (_counts([parts[part] for parts in keywords], question.terms) for part in (0, 1))
    is_fact = np.array([row.thread is None for row in rows])
    # However often neighbours say a word, it counts for less than the message's own.
    counts = own + np.minimum(beside, 1) * np.where(is_fact, _LABELS_WORD, _NEIGHBOURS_WORD)[:, None]
    lengths = np.array([min(parts[0].count(" ") / _USUAL_TERMS, 4) for parts in keywords])
    damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths)
    total = max(rarities.sum(), 1e-9)
    words = (counts * (_SATURATION + 1) / (counts + damping[:, None]) * rarities).sum(1) / total
    own_rarity = (((own > 0) | ((beside > 0) & is_fact[:, None])) * rarities).sum(1)

    cosines = found.cosines(vector.vector) if vector else np.full(len(rows), np.nan)
    if vector:
        cosines = (cosines - vector.floor) / (1 - vector.floor)
    # A row that is still waiting for its vector is taken to mean what its words suggest.
    meaning = np.where(np.isnan(cosines), 0.15 + 0.45 * own_rarity / total, cosines)
    tells_time = np.array([row.tells_time for row in rows], dtype=float)
    tells_name = np.array([_rarest_name(text, rarity) for text in found.texts()])
    stands_out = found.cosines(vector.vector, centred=True) if vector else cosines
    speaker, period = _speaker(question, rows, keywords), _in_period(question.period, rows, zone)
    match = words + 1.5 * meaning
    signals = Signals(
        # All the words of a question with many rare ones say more than all those of "What games?".
        words * np.sqrt(total),
        meaning,
        np.where(np.isnan(stands_out), meaning - 0.15, stands_out),
        speaker,
        speaker * meaning,
        _entity(question, rows),
        period,
        tells_time * question.asks_when,
        tells_name * question.asks_name,
        tells_time,
        tells_name,
        np.array([bool(_DIGIT.search(parts[0])) for parts in keywords], dtype=float),
        np.array([row.tells_deed for row in rows], dtype=float),
        np.array([row.asking for row in rows]),
        _assistant(question, rows),
        np.array([row.thread is None or row.seq == 1 for row in rows], dtype=float),
        *_from_conversation(rows, match),
        _second_hop(question, keywords, match + 0.7 * speaker + period, rarity),
    )
    holds_name = own[:, [term in question.capitalised for term in question.terms]].any(1)
    return Evidence(signals, cosines, own_rarity / total, own_rarity, np.asarray(holds_name))


def _counts(texts: Sequence[str], terms: Sequence[str]) -> Scores:
    spaced = [f" {term} " for term in terms]
    counts = np.fromiter(starmap(str.count, product(texts, spaced)), float, len(texts) * len(terms))
    return counts.reshape(len(texts), len(terms))


def _rarest_name(text: str, rarity: Rarity) -> float:
    names = _NAME.findall(text, 0, _READ_CHARS)
    return max(map(rarity, terms_of(" ".join(names))), default=0.0) ** 2 if names else 0.0


def _speaker(question: Question, rows: Sequence[Digest], keywords: Sequence[list[str]]) -> Scores:
    if not question.speakers:
        return np.zeros(len(rows))
    mentions = _counts([parts[0] for parts in keywords], question.names).any(1)
    # In a message, another's name is mostly a form of address; a fact that has it is about them.
    about = mentions * np.array([1.0 if row.thread is None else 0.2 for row in rows])
    said = dict.fromkeys(question.speakers, _NAMED_SECOND) | dict.fromkeys(question.asked_about(), 1.0)
    return np.asarray(np.maximum([said.get(row.name or "", 0.0) for row in rows], about))


def _assistant(question: Question, rows: Sequence[Digest]) -> Scores:
    """An assistant's long answers are on the topic of everything, and hold nothing about the user."""
    doubt = {"user": 1.0, None: 0.5, "assistant": 0.0}[question.subject]
    return np.array([doubt * (row.thread is not None and row.origin == "agent") for row in rows])


def _entity(question: Question, rows: Sequence[Digest]) -> Scores:
    """The share of the question that names one of the row's entities."""
    asked = set(question.terms)
    named = [
        {term for name in row.entities if asked >= set(name.split()) for term in name.split()} for row in rows
    ]
    return np.array([len(terms) / max(len(asked), 1) for terms in named])


def _in_period(period: Period | None, rows: Sequence[Digest], zone: tzinfo) -> Scores:
    if period is None:
        return np.zeros(len(rows))
    said = np.array([row.said_at for row in rows])
    start, end = (bound.timestamp() for bound in period.bounds(zone))
    early, late = np.maximum(start - said, 0) / _DAY, np.maximum(said - end, 0) / _DAY
    # Things are told some days after they happen, but "yesterday" is no question about today.
    first, last = period.first.toordinal(), period.last.toordinal()
    told = np.exp(-early / _DAYS_TOLD_BEFORE - late / _DAYS_TOLD_AFTER) * np.where(early + late > 0, 0.8, 1)
    return np.asarray(np.maximum(told, [first <= (row.happened_on or 0) <= last for row in rows]))


def _from_conversation(rows: Sequence[Digest], match: Scores) -> tuple[Scores, Scores, Scores]:
    """The best match in the row's thread, that of the question it answers, and that of the turns around."""
    scores = match.tolist()
    background = sorted(scores)[-_BACKGROUND_RANK] if len(scores) >= _BACKGROUND_RANK else min(scores)
    best: dict[str, float] = {}
    places: dict[tuple[str | None, int], tuple[Digest, float]] = {}
    for row, score in zip(rows, scores, strict=True):
        if row.thread is not None:
            best[row.thread] = max(score, best.get(row.thread, score))
            places[row.thread, row.seq] = row, max(score - background, 0)
    thread = np.array([best.get(row.thread or "", score) for row, score in zip(rows, scores, strict=True)])
    reply = np.zeros(len(rows))
    for index, row in enumerate(rows):
        before, lift = places.get((row.thread, row.seq - 1), (row, 0.0))
        reply[index] = lift * (before.ends_asking and before.voice != row.voice)
    around: dict[tuple[str | None, int], float] = defaultdict(float)
    for (its_thread, seq), (_, lift) in places.items():
        for step in range(1, _TURNS_AROUND + 1) if lift else ():
            around[its_thread, seq - step] += lift * _FADING**step
            around[its_thread, seq + step] += lift * _FADING**step
    return thread, reply, np.array([around[row.thread, row.seq] for row in rows])


def _second_hop(question: Question, keywords: Sequence[list[str]], match: Scores, rarity: Rarity) -> Scores:
    """The rare words that a row shares with the best hits, beyond those of the question."""
    held = [set(parts[0][:_READ_CHARS].split()) for parts in keywords]
    leads = {
        row: {
            term: rarity(term) ** 3 / len(held[row]) ** 0.5 for term in held[row].difference(question.terms)
        }
        for row in np.argsort(-match, kind="stable")[:_LEADS].tolist()
    }
    weights: dict[str, float] = defaultdict(float)
    for term, weight in (pair for lead in leads.values() for pair in lead.items()):
        weights[term] += weight
    shared = np.array([sum(weights[term] for term in own if term in weights) for own in held], dtype=float)
    for row, lead in leads.items():
        shared[row] -= sum(lead.values())  # A row is no evidence for itself.
    shared /= np.sqrt([len(own) + 3 for own in held])
    return np.asarray(shared / max(shared.max(), _FAINT_HOP))

"""`detect-conflicts`: merges repeats and flags facts that cannot both be true. It retires nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from engram.base.batching import batched
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import DetectConflicts
from engram.domain.record import Record
from engram.domain.vectors import Encode
from engram.inference.models import Models
from engram.runtime.engine import Engine
from engram.storage.ledger.conflicts import conflict_id
from engram.understanding.conflicts.eligibility import can_conflict, merge_order
from engram.understanding.conflicts.similar import COMPARABLE, SimilarFacts
from engram.understanding.conflicts.verdict import compare, is_personal
from engram.understanding.corrections.swaps import meaning
from engram.understanding.prompts.conflicts import conflicting

Pair = tuple[Record, Record]
"""The older fact and the newer."""
_CONFLICTS_PER_FACT = 3
"""A weight noted every week would otherwise conflict with every earlier week's."""
_CLOSE_CANDIDATES = 4
_PAIRS_PER_CALL = 30
CLOSE_COSINE = 0.3
_WORTH_A_MODEL = 0.4


@dataclass
class Review:
    outcome: Outcome = field(default_factory=Outcome)
    for_the_model: list[Pair] = field(default_factory=list)


class Detector:
    """Serves one run, whose jobs do not see each other's outcomes in the store."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._similar: dict[str, SimilarFacts] = {}
        self._compared: set[str] = set()
        self._merged_away: set[str] = set()
        english = engine.models.embedder.english()
        self._encode = _cached(english) if english else None

    def review(self, work: DetectConflicts) -> Review:
        memories = self._engine.memories
        facts = sorted(memories.get(work.ids, COMPARABLE).values(), key=_age)
        near = {fact.id: self._near(fact) for fact in facts}
        others = {key for keys in (*near.values(), *work.doubtful) for key in keys}
        stored = memories.get(others, COMPARABLE)
        review = Review(
            for_the_model=[(stored[a], stored[b]) for a, b in work.doubtful if {a, b} <= stored.keys()]
        )
        uncertain: list[Pair] = []
        for fact in facts:
            similar = [(stored[key], cosine) for key, cosine in near[fact.id].items() if key in stored]
            uncertain += self._judge(fact, similar, review.outcome)
        review.outcome.follow_on = _model_work(uncertain)
        return review

    def _near(self, fact: Record) -> dict[str, float]:
        if fact.scope not in self._similar:
            self._similar[fact.scope] = SimilarFacts(self._engine.memories, fact.scope)
        return self._similar[fact.scope].of(fact, same_sender=is_personal(fact.text))

    def _judge(self, fact: Record, similar: Sequence[tuple[Record, float]], outcome: Outcome) -> list[Pair]:
        """Adds what the rules can tell to `outcome`, and returns the pairs that a model should look at."""
        conflicts: list[Pair] = []
        uncertain: list[Pair] = []
        close = math.inf if fact.imported else _close_cosine([cosine for _, cosine in similar])
        # Oldest first, so that all the repeats of a fact strengthen the same one.
        for other, cosine in sorted(similar, key=lambda each: _age(each[0])):
            old, new = sorted((fact, other), key=_age)
            if not self._is_new_pair(old, new):
                continue
            verdict = compare(meaning(old.text), meaning(new.text), self._encode, closely=cosine >= close)
            if verdict == "duplicate":
                if order := merge_order(old, new):
                    outcome.merge.append((order[0].id, order[1].id))
                    self._merged_away.add(order[1].id)
            elif (verdict == "conflict" or cosine >= max(close, _WORTH_A_MODEL)) and self._may_raise(
                old, new
            ):
                (conflicts if verdict == "conflict" else uncertain).append((old, new))
        if fact.id in self._merged_away:
            return []
        conflicts.sort(key=lambda pair: pair[1].said_at - pair[0].said_at)
        outcome.conflicts += [(old.id, new.id) for old, new in conflicts[:_CONFLICTS_PER_FACT]]
        return uncertain if self._engine.models.language_model("detect-conflicts", fact.agent) else []

    def _may_raise(self, old: Record, new: Record) -> bool:
        return can_conflict(old, new) and not self._engine.ledger.conflicts.get(conflict_id(old.id, new.id))

    def _is_new_pair(self, old: Record, new: Record) -> bool:
        key = conflict_id(old.id, new.id)
        if key in self._compared or {old.id, new.id} & self._merged_away:
            return False
        self._compared.add(key)
        return self._engine.shared(old, new)


def _close_cosine(cosines: Sequence[float]) -> float:
    """The similarity above which a fact is among the few that the classifier and the model compare."""
    return max(CLOSE_COSINE, min(sorted(cosines)[-_CLOSE_CANDIDATES:], default=0))


def _age(fact: Record) -> tuple[float, float, str]:
    return fact.said_at.timestamp(), fact.received_at.timestamp(), fact.id


def _cached(encode: Encode) -> Encode:
    """Cache the vectors, since the comparison embeds the same few words again and again."""
    one = lru_cache(maxsize=5_000)(lambda text: encode([text])[0])
    return lambda texts: np.array([one(text) for text in texts])


def _model_work(uncertain: Sequence[Pair]) -> list[NewWork]:
    """Queue the doubtful pairs separately, so that what the rules found never waits for a model."""
    by_agent: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for old, new in uncertain:
        by_agent.setdefault((new.scope, new.agent), []).append((old.id, new.id))
    return [
        NewWork.of("detect-conflicts", DetectConflicts(ids=[], doubtful=some))
        for pairs in by_agent.values()
        for some in batched(pairs, _PAIRS_PER_CALL)
    ]


def ask_model(models: Models, review: Review) -> Outcome:
    pairs = review.for_the_model
    if pairs and (model := models.language_model("detect-conflicts", pairs[0][1].agent)):
        found = conflicting(model, [(old.text, new.text) for old, new in pairs])
        review.outcome.conflicts += [(pairs[index][0].id, pairs[index][1].id) for index in found]
    return review.outcome

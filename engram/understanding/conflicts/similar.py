"""Picks the few facts that are worth comparing with a new one, from one scan of its scope."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from engram.domain.record import REFLECTION, Record
from engram.domain.vectors import Vector
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.text.terms import terms
from engram.understanding.conflicts.verdict import conflicting_words

COMPARABLE = where.all_of(
    where.OWN_FACTS,
    where.equals(slot=None),
    where.negate(where.equals(type="error")),
    where.negate(where.has_any("tags", [REFLECTION])),
)
_LEAST_COSINE = 0.25
"""Low, because "I live in Berlin" and "The user lives in Lisbon" are only 0.35 alike."""
_BY_MEANING = 10
_BY_WORDS = 10


class SimilarFacts:
    """The facts of a scope, read once. A query for each fact would make an import take many minutes."""

    def __init__(self, memories: Memories, scope: str) -> None:
        condition = where.all_of(where.equals(scope=scope), COMPARABLE)
        rows = memories.columns(["id", "sender", "keywords", "vector"], condition)
        self._ids: list[str] = rows["id"].to_pylist()
        self._row_of = {key: row for row, key in enumerate(self._ids)}
        self._senders = np.array([sender or "" for sender in rows["sender"].to_pylist()], dtype=object)

        column = rows["vector"].combine_chunks()
        self._embedded = np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False))
        self._vectors = column.flatten().to_numpy().reshape(-1, column.type.list_size)

        self._rows_with: dict[str, list[int]] = defaultdict(list)
        for row, keywords in enumerate(rows["keywords"].to_pylist()):
            for term in set(keywords.partition("\n")[0].split()):
                self._rows_with[term].append(row)

    def of(self, fact: Record, *, same_sender: bool) -> dict[str, float]:
        """Ids with their cosine to `fact`, which is 0 where either has no vector."""
        if (own := self._row_of.get(fact.id)) is None:
            return {}
        allowed = np.ones(len(self._ids), dtype=bool)
        if same_sender and fact.sender:
            allowed = (self._senders == fact.sender) | (self._senders == "")
        allowed[own] = False
        cosines, shared = self._cosines(self._vector_of(own)), self._shared_words(fact.text)
        rows = _best(cosines, allowed & (cosines >= _LEAST_COSINE), _BY_MEANING)
        rows += _best(shared + cosines, allowed & (shared > 0), _BY_WORDS)
        return {self._ids[row]: float(cosines[row]) for row in rows}

    def about(self, text: str, vector: Vector | None, count: int) -> list[str]:
        """The ids of the `count` facts closest to a message in meaning, and of as many by shared words."""
        cosines, shared = self._cosines(vector), self._shared_words(text)
        rows = _best(cosines, cosines >= _LEAST_COSINE, count) + _best(shared + cosines, shared > 0, count)
        return [self._ids[row] for row in dict.fromkeys(rows)]

    def _vector_of(self, row: int) -> Vector | None:
        place = int(np.searchsorted(self._embedded, row))
        return self._vectors[place] if place < len(self._embedded) and self._embedded[place] == row else None

    def _cosines(self, vector: Vector | None) -> NDArray[np.float64]:
        cosines = np.zeros(len(self._ids))
        if vector is not None and len(vector) == self._vectors.shape[1]:
            cosines[self._embedded] = np.einsum("ij,j->i", self._vectors, vector)
        return cosines

    def _shared_words(self, text: str) -> NDArray[np.float64]:
        """Scores each row by shared words. Rare words count more, as do those that suggest a conflict."""
        scores = np.zeros(len(self._ids))
        likely = set(terms(" ".join(conflicting_words(text))))
        for term in likely | set(terms(text)):
            if rows := self._rows_with.get(term):
                scores[rows] += math.log(1 + len(self._ids) / len(rows)) * (2 if term in likely else 1)
        return scores


def _best(scores: NDArray[np.float64], allowed: NDArray[np.bool_], count: int) -> list[int]:
    rows = np.flatnonzero(allowed)
    return [int(row) for row in rows[np.argsort(-scores[rows], kind="stable")[:count]]]

"""What the table hands to search: rows to rank, and how rare each term is."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic_core import from_json

from engram.domain.record import Record, unpack
from engram.domain.vectors import Vector
from engram.storage.lance.digest import Digest
from engram.storage.lance.nicknames import nicknames

CANDIDATE_COLUMNS = ["digest", "keywords", "packed", "vector"]
_UNSEEN_ROWS = 200
"""Added to the count of rows: in a store of three facts, a word that is in two is not yet common."""
_UNSEEN_VECTORS = 10
"""Likewise: three rows do not show what is usual."""


def _digests(rows: Any) -> list[Digest]:
    return [Digest(*row) for row in json.loads(f"[{','.join(rows['digest'].to_pylist())}]")]


class Candidates:
    """Only the rows that win become records."""

    def __init__(self, rows: Any) -> None:
        self._rows = rows.select(CANDIDATE_COLUMNS)

    @classmethod
    def none(cls) -> Self:
        return cls(pa.table({name: pa.nulls(0) for name in CANDIDATE_COLUMNS}))

    def __len__(self) -> int:
        return len(self._rows)

    def __or__(self, other: "Candidates") -> "Candidates":
        if not (self and other):
            return self or other
        held = {row.id for row in self.digests}
        fresh = [row.id not in held for row in other.digests]
        both = Candidates(pa.concat_tables([self._rows, other._rows.filter(fresh)]))
        both.digests = self.digests + [row for row in other.digests if row.id not in held]
        return both

    @cached_property
    def digests(self) -> list[Digest]:
        return _digests(self._rows)

    def keywords(self) -> list[list[str]]:
        """For each row the terms of its text, context and speaker, with a space on both sides of each."""
        return [row.split("\n") for row in self._rows["keywords"].to_pylist()]

    def texts(self) -> list[str]:
        """From the records' JSON, which is quicker than one more column from many files."""
        return [from_json(row)["text"] for row in self._rows["packed"].to_pylist()]

    def cosines(self, vector: Vector, *, centred: bool = False) -> NDArray[np.float64]:
        """NaN where there is nothing to compare. `centred` leaves out what these rows have in common."""
        cosines = np.full(len(self), np.nan)
        column = self._rows["vector"].combine_chunks()
        if len(self) and column.type.list_size == len(vector):
            stored = column.flatten().to_numpy().reshape(-1, len(vector))
            if centred:
                centre = stored.sum(0) / (len(stored) + _UNSEEN_VECTORS)
                stored, vector = stored - centre, vector - centre
            lengths = np.linalg.norm(stored, axis=1) * np.linalg.norm(vector)
            # Not `@`: waking the BLAS threads costs more than the sum.
            products = np.einsum("ij,j->i", stored, vector)
            cosines[column.is_valid().to_numpy(zero_copy_only=False)] = products / np.maximum(lengths, 1e-9)
        return cosines

    def record(self, row: int) -> Record:
        return unpack(self._rows["packed"][int(row)].as_py())


class Sample(NamedTuple):
    """What a few thousand of the rows tell about all of them."""

    rarity: "Rarity"
    speakers: frozenset[str]
    nicknames: Mapping[str, str]

    @classmethod
    def of(cls, rows: Any) -> Self:
        digests, keywords = _digests(rows), rows["keywords"].to_pylist()
        names = frozenset(row.name for row in digests if row.name)
        return cls(Rarity(keywords), names, nicknames(digests, keywords))


class Rarity:
    def __init__(self, keywords: Sequence[str]) -> None:
        self._rows = len(keywords) + _UNSEEN_ROWS
        self._counts = Counter(term for row in keywords for term in set(row.partition("\n")[0].split()))

    def __call__(self, term: str) -> float:
        """Inverse document frequency, scaled so that it is 1 for the rarest terms in a store of any size."""
        return math.log((self._rows + 1) / max(self._counts[term], 1)) / math.log(self._rows + 1)

    def has_seen(self, term: str) -> bool:
        return term in self._counts

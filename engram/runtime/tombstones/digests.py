"""Salted hashes by which a phrase can be found in any text, though it cannot be read from them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from engram.runtime.tombstones.wording import word_spans, words
from engram.text.sentences import Span

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)


class Hasher:
    """A phrase's digest is a polynomial in its words' keyed hashes, so one pass gives every window's."""

    def __init__(self, salt: str) -> None:
        key = salt.encode()
        self._word = lru_cache(maxsize=20_000)(
            lambda word: hashlib.blake2b(word.encode(errors="replace"), key=key, digest_size=8).digest()
        )

    def whole(self, value: str) -> str:
        return self._word(value).hex()

    def phrase(self, phrase: Sequence[str]) -> str:
        return f"{int(self.running_sums(phrase)[-1]):016x}"

    def running_sums(self, phrase: Sequence[str]) -> NDArray[np.uint64]:
        hashes = np.frombuffer(b"".join(map(self._word, phrase)), dtype="<u8")
        sums = np.zeros(len(phrase) + 1, dtype=np.uint64)
        np.cumsum(hashes * _powers(_BASE, len(phrase)), out=sums[1:])
        return sums


class PhraseFinder:
    def __init__(self, hasher: Hasher, phrases: Iterable[tuple[str, int]]) -> None:
        """`phrases` are digests, each with its number of words."""
        self._hasher = hasher
        by_length: dict[int, list[int]] = {}
        for digest, length in phrases:
            by_length.setdefault(length, []).append(int(digest, 16))
        self._digests = {length: np.sort(np.array(some, np.uint64)) for length, some in by_length.items()}

    def find(self, text: str) -> Iterator[tuple[str, Span]]:
        """Each digest that occurs in `text`, with its place."""
        if not self._digests:
            return
        found = words(text)
        sums, shifts = self._hasher.running_sums(found), _powers(_INVERSE, len(found))
        spans: list[Span] = []
        for length, digests in self._digests.items():
            if length > len(found):
                continue
            windows = (sums[length:] - sums[:-length]) * shifts[: len(found) - length + 1]
            nearest = digests.take(digests.searchsorted(windows), mode="clip")
            for first in np.flatnonzero(nearest == windows).tolist():
                spans = spans or word_spans(text)
                yield f"{int(windows[first]):016x}", Span(spans[first].start, spans[first + length - 1].end)


def _powers(base: int, count: int) -> NDArray[np.uint64]:
    factors = np.full(count, base, dtype=np.uint64)
    factors[:1] = 1
    return np.cumprod(factors)

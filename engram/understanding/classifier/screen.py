"""A linear model on pairs of words, which spares the encoder the messages that plainly hold nothing."""

import zlib
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import zstandard
from numpy.typing import NDArray

from engram.text.language import is_foreign
from engram.text.sentences import Span
from engram.text.words import is_common_word
from engram.understanding.classifier.windows import Context
from engram.understanding.linear import tokens

WEIGHTS = Path(__file__).with_name("screen.zst")
BUCKETS = 1 << 18
_LONG_CLAUSE = 24


def features(clause: str) -> list[int]:
    """The hashes of its words, its pairs of words and its length, and one that every clause has."""
    words = tokens(clause)
    pairs = map(" ".join, pairwise(["", *words, ""]))
    named = {"", f"#{min(len(words), _LONG_CLAUSE) // 3}", *words, *pairs}
    return sorted({zlib.crc32(name.encode()) % BUCKETS for name in named})


def can_screen(message: str) -> bool:
    """Only English has enough examples."""
    foreign = is_foreign(message)
    return all(map(is_common_word, filter(str.isalpha, tokens(message)))) if foreign is None else not foreign


def is_ruled_out(message: str, clauses: Sequence[Span], context: Context) -> bool:
    """Whether no clause is likely to be lasting or a correction. Between people, too many are."""
    scores = (_weights()[features(span.of(message))].sum() for span in clauses)
    return not context.previous_is_human and all(score < 0 for score in scores) and can_screen(message)


@cache
def _weights() -> NDArray[np.float32]:
    return np.frombuffer(zstandard.decompress(WEIGHTS.read_bytes()), "<f2").astype(np.float32)

"""Baseline cosine similarity of unrelated texts: near 0 for one embedder and 0.75 for another."""

import re

import numpy as np
from numpy.typing import NDArray

from engram.text.tokens import split_words
from engram.text.words import is_common_word

PROBES = (
    "The train was late again.",
    "My aunt keeps bees.",
    "Which port does the proxy use?",
    "I prefer green tea.",
    "We sold the piano in May.",
    "How are volcanoes formed?",
)
"""Texts that have nothing to do with each other."""
FOREIGN_FLOOR = 0.45
"""An English model takes any two texts in another language to be alike."""
_TUNED_AT = 0.05
"""What the default embedder gives the probes. The thresholds of recall allow for that much."""
_ENGLISH_SHARE = 0.3


def floor_of(probes: NDArray[np.float32]) -> float:
    cosines = (probes @ probes.T)[np.triu_indices(len(probes), 1)]
    return float(np.clip(cosines.mean() - _TUNED_AT, 0, 0.9))


def looks_foreign(text: str) -> bool:
    words = split_words(re.sub(r"[\d_]", " ", text))
    if len(words) < 2:
        return not all(word.isascii() for word in words)
    return sum(map(is_common_word, words)) <= _ENGLISH_SHARE * len(words)

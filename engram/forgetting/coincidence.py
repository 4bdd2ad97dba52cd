"""Spares sentences that share two words with a forgotten statement by chance. In doubt, they are cut."""

from itertools import pairwise

from engram.domain.vectors import Encode
from engram.runtime.tombstones.wording import words
from engram.text.languages import word_set
from engram.text.terms import terms
from engram.text.words import is_common_word

_PERSONS = word_set("forgetting.persons")
_MOST_COSINE = 0.35
"""Chance pairs are about 0.3 alike, and advice on the statement's subject 0.4 or more."""


def is_coincidence(sentence: str, stated: set[str], wording: str, encode: Encode) -> bool:
    """Whether the two shared words are common and not a phrase, in an impersonal, unrelated sentence."""
    said = words(sentence)
    shared = [word for word in said if not stated.isdisjoint(terms(word))]
    phrases = set(pairwise(terms(wording)))
    if (
        len(stated.intersection(terms(sentence))) != 2
        or not all(map(is_common_word, shared))
        or any(tuple(terms(" ".join(pair))) in phrases for pair in pairwise(said))
        or not _PERSONS.isdisjoint(said)
    ):
        return False
    one, other = encode([sentence, wording])
    return float(one @ other) < _MOST_COSINE

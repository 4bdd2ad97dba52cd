"""Whether two wordings of one thing disagree on its being so."""

import re

from engram.text.grounding import negates, stems, words
from engram.text.languages import regex, word_set

_NEGATION = regex("<words.negations>", re.I)
_DENIAL = regex(r"\b<checks.denials>\b", re.I)
_CONTRAST = regex(r"\b<checks.contrasts>\b", re.I)
_AFTER_THE_DENIED = word_set("checks.after_the_denied")
_CLAUSE_END = regex(r"[,;:!?()\n]|\.(?!\w)|\b<words.but>\b", re.I)
_SELF_CONTAINED = regex(r"\b<checks.self_contained>\b", re.I)
_STRESSING = word_set("checks.stressing")
_STATES = word_set("checks.states")
_DENIED_WORDS = 2
"""A negation is taken to cover this many words, since people leave out the commas."""


def reverses(claim: str, source: str) -> bool:
    """Whether one denies what the other states with no hint of a denial."""
    return _denies(source, claim) or _denies(claim, source)


def same_state(one: str, other: str) -> bool:
    """False for "it has not been run" or "it will run" beside "it ran"."""
    return negates(one) == negates(other) and _STATES.isdisjoint(set(words(one)) ^ set(words(other)))


def _denies(one: str, other: str) -> bool:
    if negates(other) or _CONTRAST.search(other) or stems(" ".join(_DENIAL.findall(other))) - stems(one):
        return False
    denied: set[str] = set()
    stated: set[str] = set()
    for clause in _CLAUSE_END.split(_SELF_CONTAINED.sub("", one)):
        before, *negated = _NEGATION.split(clause)
        stated |= stems(before)
        for part in negated:
            in_scope, rest = _split_at_negation_scope(words(part))
            denied |= stems(" ".join(in_scope))
            stated |= stems(" ".join(rest))
    return not (denied - stated).isdisjoint(stems(other))


def _split_at_negation_scope(following: list[str]) -> tuple[list[str], list[str]]:
    """Of the words after a negation, those that it denies, and those beyond them."""
    in_scope: list[str] = []
    for at, word in enumerate(following):
        if len(in_scope) == _DENIED_WORDS or (in_scope and word in _AFTER_THE_DENIED):
            return in_scope, following[at:]
        if stems(word) and word not in _STRESSING and not word.endswith("ly"):
            in_scope.append(word)
    return in_scope, []

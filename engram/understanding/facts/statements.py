"""Joining the clauses that the classifier picked into statements that stand alone."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from engram.text.sentences import MAX_SENTENCE_CHARS, Span, pattern
from engram.understanding.facts.clauses import OWN_SUBJECT, Clause

_SUPPORTING = -3.0
"""A clause that scores this much is no fact by itself, but completes one beside it."""
_LONGEST_GAP = 8
_LEANS_BACK = pattern(r"\b(?:s?he|s?he's|him|her|his|it|it's|they|they're|them|their|there|that|one|dia)\b")
_REASON = pattern(r"\b(?:so|because|but|bc|cos|since|as|karena|soalnya)\b")
_COMPANION = pattern(r"(?:my|our) \w+(?: (?-i:[A-Z])\w+)?|(?-i:[A-Z])\w+")
"""The first half of a subject such as "my wife and I"."""
_POINTS_BACK = pattern(
    r"(?:s?he|s?he's|his|her|they|they're|their|it|it's|dia|namanya|which|who|due (?:in|on|by)"
    r"|that's (?:where|what|when|my|our))\b"
)


def statements(text: str, clauses: Sequence[Clause], scores: Mapping[Clause, float]) -> list[Span]:
    """`text` comes from `hide_quotations`. A clause is picked when its score is 0 or more."""
    found: list[Span] = []
    for run in _runs(text, [clause for clause, score in scores.items() if score >= _SUPPORTING], clauses):
        is_stated = any(clause.mood != "question" for clause in run)
        if is_stated and any(scores[clause] >= 0 for clause in run):
            found.append(Span(_start(text, run[0], clauses, found), run[-1].span.end))
    return found


def _runs(text: str, candidates: Sequence[Clause], clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
    following = dict(pairwise(clauses))
    run: list[Clause] = []
    for clause in candidates:
        if run and not (following[run[-1]] == clause and _continues(text, run, clause)):
            yield run
            run = []
        run.append(clause)
    if run:
        yield run


def _continues(text: str, run: Sequence[Clause], clause: Clause) -> bool:
    """ "I'm a nurse and I live in Leeds" is two statements, so that either can change alone."""
    words = clause.span.of(text)
    if clause.span.end - run[0].span.start > MAX_SENTENCE_CHARS:
        return False
    if clause.sentence != run[-1].sentence:
        return _refers_to(text, clause, run[-1])
    if _refers_to(text, clause, run[-1]):
        return True
    is_complete = any(OWN_SUBJECT.match(earlier.span.of(text)) for earlier in run)
    is_new = is_complete and OWN_SUBJECT.match(words) and not _LEANS_BACK.search(words)
    return not is_new or bool(_REASON.search(clause.lead))


def _start(text: str, first: Clause, clauses: Sequence[Clause], taken: Sequence[Span]) -> int:
    """What a statement points at stays in: "find a vet near Leith, that's where I live"."""
    index = clauses.index(first)
    if index and _refers_to(text, first, before := clauses[index - 1]):
        return first.span.start if taken and taken[-1].overlaps(before.span) else before.span.start
    return first.span.start


def _refers_to(text: str, clause: Clause, before: Clause) -> bool:
    gap = text[before.span.end : clause.span.start]
    if gap == " and " and _COMPANION.fullmatch(before.span.of(text)):
        return True
    return bool(_POINTS_BACK.match(clause.span.of(text))) and len(gap) < _LONGEST_GAP and "\n" not in gap

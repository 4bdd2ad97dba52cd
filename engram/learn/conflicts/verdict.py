"""Whether two facts conflict, repeat each other or can both be true, decided without a language model.

Similarity cannot tell: "likes tea" and "likes coffee" are as close as "lives in Berlin" and "lives in Lisbon".
So the sentences are aligned, and the question is whether the place where they differ holds one value or many.
"""

from functools import lru_cache
from typing import Literal

from engram.embed.types import Encode
from engram.learn.conflicts import lexicon
from engram.learn.conflicts.attributes import attributes
from engram.learn.conflicts.claims import Claim, read_claims
from engram.learn.conflicts.denials import abandons, denies, opposed, rules_out
from engram.learn.conflicts.duplicates import plain_form
from engram.learn.conflicts.slots import other_holder, other_name, other_object, other_value

Verdict = Literal["conflict", "duplicate", "compatible"]
LONGEST_CHARS = 400
"""A longer text is no single statement, and only its repeats are looked for."""

_claims = lru_cache(maxsize=5_000)(read_claims)


def compare(a: str, b: str, encode: Encode | None) -> Verdict:
    """`a` is the older fact. In doubt the answer is `compatible`, which changes nothing."""
    if plain_form(a) and plain_form(a) == plain_form(b):
        return "duplicate"
    if max(len(a), len(b)) > LONGEST_CHARS:
        return "compatible"
    clash = any(_clash(old, new, encode) for old in _claims(a) for new in _claims(b))
    return "conflict" if clash else "compatible"


def _clash(old: Claim, new: Claim, encode: Encode | None) -> bool:
    if rules_out(old, new) or rules_out(new, old):
        return True
    if not _same_time(old, new):
        return False
    if old.negated or new.negated:
        return old.negated != new.negated and (denies(old, new) if old.negated else denies(new, old))
    if old.additive or new.additive or (old.changed and "year" in old.values):
        return False
    stated = [(one, other) for one in attributes(old) for other in attributes(new) if one.name == other.name]
    if any(one.excludes(other) for one, other in stated):
        return True
    if any(one.name == "name" and one.owner == other.owner for one, other in stated):
        return False
    if old.tense == "past" and not {old.verb, new.verb} <= lexicon.ONCE_IN_A_LIFE:
        return False  # Things can happen twice.
    return (
        abandons(new, old)
        or opposed(old, new)
        or other_value(old, new, encode)
        or other_object(old, new, encode)
        or other_name(old, new, encode)
        or other_holder(old, new)
    )


def _same_time(old: Claim, new: Claim) -> bool:
    if old.tense == new.tense or ("born" in old.keys and "born" in new.keys):
        return True
    # "The launch is in May" speaks of the future too.
    return "past" not in (old.tense, new.tense) and (
        (old.dated and new.dated) or not (old.personal or new.personal)
    )

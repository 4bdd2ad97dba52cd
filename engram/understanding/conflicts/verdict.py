"""Whether two facts conflict, repeat each other or can both be true, decided without a language model.

Similarity cannot tell: "likes tea" is as close to "likes coffee" as "lives in Berlin" to "lives in Lisbon".
So the sentences are aligned, to ask whether the place where they differ holds one value or many.
"""

import re
from itertools import product
from typing import Literal

from engram.domain.vectors import Encode
from engram.text.languages import regex
from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.attributes import WORDED_WITH, attributes
from engram.understanding.conflicts.claims import Claim, read_claims
from engram.understanding.conflicts.denials import denies, opposed, rules_out
from engram.understanding.conflicts.duplicates import plain_form
from engram.understanding.conflicts.reworded import reworded_conflict
from engram.understanding.conflicts.slots import other_holder, other_object, other_value, two_numbered_things
from engram.understanding.conflicts.values import CALENDAR

Verdict = Literal["conflict", "duplicate", "compatible"]
LONGEST_CHARS = 400
"""A longer text is no single statement, and only its repeats are looked for."""

_SELF = regex(r"\b<conflicts.speaker>\b", re.I)


def compare(a: str, b: str, encode: Encode | None, *, closely: bool = True) -> Verdict:
    """`a` is the older fact. In doubt the answer is `compatible`, which changes nothing.

    Looking `closely` also finds reworded conflicts, and costs a dozen short embeddings.
    """
    if plain_form(a) and plain_form(a) == plain_form(b):
        return "duplicate"
    if max(len(a), len(b)) > LONGEST_CHARS:
        return "compatible"
    pairs = [pair for pair in product(read_claims(a), read_claims(b)) if not two_numbered_things(*pair)]
    if not pairs:
        return "compatible"
    if any(_clash(old, new) for old, new in pairs):
        return "conflict"
    return "conflict" if closely and encode and reworded_conflict(a, b, encode) else "compatible"


def is_personal(text: str) -> bool:
    """Whether the text is about its speaker, so that another speaker cannot contradict it."""
    if _SELF.search(text):
        return True
    claims = read_claims(text) if len(text) <= LONGEST_CHARS else []
    return any(
        claim.about_self
        or (claim.personal and claim.subject.determiner == "our")
        or any(attribute.owner == {"i"} for attribute in attributes(claim))
        for claim in claims
    )


def conflicting_words(text: str) -> set[str]:
    """Words that a conflicting fact may have although this one does not: "Vim" for "Helix"."""
    claims = read_claims(text) if len(text) <= LONGEST_CHARS else []
    kinds = {kind for claim in claims for kind in claim.values} - CALENDAR
    words = {word for word, kind in lexicon.KIND_OF.items() if kind in kinds}
    return words.union(*(WORDED_WITH.get(each.name, ()) for claim in claims for each in attributes(claim)))


def _clash(old: Claim, new: Claim) -> bool:
    if rules_out(old, new) or rules_out(new, old):
        return True
    if not _same_time(old, new):
        return False
    if old.negated or new.negated:
        return old.negated != new.negated and (denies(old, new) if old.negated else denies(new, old))
    if old.additive or new.additive:
        return False
    if old.changed and "year" in old.values:  # History, which only another year for the same event disputes.
        return {word.kind for word in old.lacking_in(new) + new.lacking_in(old)} == {
            "year"
        } and "year" in new.values
    stated = [(one, other) for one in attributes(old) for other in attributes(new) if one.name == other.name]
    if any(one.excludes(other) for one, other in stated):
        return True
    if any(one.name == "name" and one.owner == other.owner for one, other in stated):
        return False
    if old.tense == "past" and not {old.verb, new.verb} <= lexicon.ONCE_IN_A_LIFE:
        return False  # Things can happen twice.
    return opposed(old, new) or other_object(old, new) or other_holder(old, new) or other_value(old, new)


def _same_time(old: Claim, new: Claim) -> bool:
    if old.tense == new.tense or ("born" in old.keys and "born" in new.keys):
        return True
    # "The launch is in May" speaks of the future too.
    return "past" not in (old.tense, new.tense) and (
        (old.dated and new.dated) or not (old.personal or new.personal)
    )

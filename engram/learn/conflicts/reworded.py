"""Conflicts between sentences that no rule aligns, judged by a small classifier on how the two differ.

It sees measurements and never the words, so it cannot learn topics. `training.conflicts` fits it.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from engram.embed.types import Encode
from engram.extract.classifier import Features, Linear
from engram.learn.conflicts import lexicon
from engram.learn.conflicts.attributes import attributes
from engram.learn.conflicts.claims import Claim, keys_of, read_claims
from engram.learn.conflicts.slots import differing_kinds, named
from engram.learn.conflicts.values import CALENDAR, Word

WEIGHTS = Path(__file__).with_name("reworded.json")
_ENDING = re.compile(
    r"\b(?:cancell?ed|called off|dropped|rid of|broke up|split up|finished|completed|passed|died|left"
    r"|sold|quit|stopped|closed|ended|lapsed?|g[ai]ven? up|stepped down|resigned|removed|deleted|retired"
    r"|deprecated|abandoned|scrapped|replaced|shut down|unsubscribed|no longer|any ?more)\b",
    re.IGNORECASE,
)
_UPDATE = re.compile(
    r"\b(?:now|(?:my|our|their|s) new|only|moved|switched|changed|re(?:nam|schedul|locat|brand|duc)ed"
    r"|pushed|postponed|extended|raised|lowered|cut|grown|upgraded|downgraded|promoted|transferred"
    r"|took over|migrated|became|these days|instead)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:no|not|never|without|nobody|avoids?|hates?|dislikes?|cannot)\b|n['’]t\b", re.I)
_LEAST_COSINE = 0.4
_LIMITS = lexicon.SETTINGS - lexicon.keys("work home open close public private free paid")
_EMPTY = lexicon.LIGHT_WORDS | {"i"}


@dataclass(frozen=True)
class _Side:
    text: str
    claim: Claim
    other: Claim

    @property
    def content(self) -> list[Word]:
        words = (word for word in self.claim.words if word.kind or word.key not in _EMPTY)
        return [word for word in words if not (_ENDING.match(word.text) or _UPDATE.match(word.text))]

    @property
    def own(self) -> list[Word]:
        return [word for word in self.content if word.key not in self.other.keys]

    @property
    def own_plain(self) -> list[Word]:
        """What is neither a value nor a name, and so says which thing is meant."""
        return [word for word in self.own if not word.kind and not self._is_name(word)]

    @property
    def own_names(self) -> list[Word]:
        return [word for word in self.own if self._is_name(word)]

    @property
    def frame(self) -> list[Word]:
        return [word for word in self.content if not word.kind and word not in self.own_names]

    @property
    def own_subject(self) -> list[Word]:
        return [word for word in self.own if word in self.claim.subject.words]

    @property
    def covered(self) -> float:
        return 1 - len(self.own) / len(self.content) if self.content else 0

    def _is_name(self, word: Word) -> bool:
        opens = self.text.lower().startswith(word.text) and not self.claim.personal
        return not word.kind and not opens and named([word])


@cache
def _model() -> Linear:
    fitted = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Linear(vector_weights=np.zeros(0, np.float32), **fitted)


def reworded_conflict(a: str, b: str, encode: Encode) -> bool:
    measured = features(a, b, encode)
    return measured is not None and _model().probability(measured) >= _model().threshold


def features(a: str, b: str, encode: Encode) -> Features | None:
    """None for a pair that is plainly no conflict, or that is not two simple statements about one subject."""
    claims = [*read_claims(a)[:2], *read_claims(b)[:2]]
    if len(read_claims(a)) != 1 or len(claims) != 2 or not all(claim.verb for claim in claims):
        return None
    old, new = claims
    if not (old.subject.keys & new.keys or new.subject.keys & old.keys or differing_kinds(old, new)):
        return None
    one, other = _Side(a, old, new), _Side(b, new, old)
    if _leave_room(one, other) or _cosine(one.content, other.content, encode) < _LEAST_COSINE:
        return None
    return _differences(one, other, encode) | _cues(one, other) | _shape(one, other)


def _leave_room(one: _Side, other: _Side) -> bool:
    old, new = one.claim, other.claim
    ended, updated = bool(_ENDING.search(other.text)), bool(_UPDATE.search(other.text))
    turned = ended or bool(_DENIAL.search(f"{one.text} {other.text}"))
    limits = [keys_of(side.own) & _LIMITS for side in (one, other)]
    kinds = differing_kinds(old, new)
    return (
        old.additive
        or new.additive
        or not (turned or (one.own and other.own))
        or not (turned or updated or kinds or keys_of(one.content) & keys_of(other.content))
        # With no value and no cue, other words are more often a paraphrase.
        or not (turned or updated or kinds or _alternatives(one, other) or old.verb == new.verb)
        # Another time, place or person is meant.
        or all(limits)
        or bool(any(limits) and kinds and not updated)
        or any(keys_of(side.own_subject) & lexicon.PEOPLE for side in (one, other))
        or (old.personal and new.personal and old.about_self != new.about_self)
        or (ended and bool(other.own_names) and other.covered < 0.5)
        # What happened once rules nothing out.
        or (old.tense == "past" and old.verb not in lexicon.ONCE_IN_A_LIFE)
        or (new.tense == "past" != old.tense and not (turned or updated))
        # The rules have compared these, and know a nickname or a city's region for what it is.
        or bool({each.name for each in attributes(old)} & {each.name for each in attributes(new)})
    )


def _alternatives(one: _Side, other: _Side) -> bool:
    return bool(one.own_names and other.own_names) or _opposites(one, other)


def _opposites(one: _Side, other: _Side) -> bool:
    return any(frozenset({x.key, y.key}) in lexicon.OPPOSITES for x in one.own for y in other.own)


def _cosine(a: Sequence[Word], b: Sequence[Word], encode: Encode, empty: float = 0) -> float:
    if not (a and b):
        return empty
    one, other = encode([" ".join(word.text for word in side) for side in (a, b)])
    return float(one @ other)


def _worst_match(words: Sequence[Word], among: Sequence[Word], encode: Encode) -> float:
    """How well the least familiar of `words` is echoed on the other side."""
    if not (words and among):
        return float(not words)
    cosines = encode([word.text for word in words]) @ encode([word.text for word in among]).T
    return float(np.min(np.max(cosines, axis=1)))


def _differences(one: _Side, other: _Side, encode: Encode) -> dict[str, float]:
    kinds = differing_kinds(one.claim, other.claim)
    valued = bool(kinds) or bool(one.own_names and other.own_names)
    frames = _cosine(one.frame, other.frame, encode)
    echoes = [_worst_match(x.own_plain, y.content, encode) for x, y in ((one, other), (other, one))]
    both_plain = bool(one.own_plain and other.own_plain)
    alike_built = one.claim.verb == other.claim.verb and len(one.claim.phrases) == len(other.claim.phrases)
    return {
        "cosine": _cosine(one.content, other.content, encode),
        "frames": frames,
        "own words": _cosine(one.own, other.own, encode),
        "least echo": min(echoes),
        "most echo": max(echoes),
        "values": bool(kinds),
        "dates": bool(kinds & CALENDAR),
        "names": bool(one.own_names and other.own_names),
        "valued, frames": valued * frames,
        "valued, echo": valued * max(echoes),
        "valued, both plain": valued and both_plain,
        "valued, both plain, built alike": valued and both_plain and alike_built,
        "built alike": alike_built,
        "unvalued, own words": (not valued) * _cosine(one.own, other.own, encode),
        "values of other kinds": bool(one.claim.values and other.claim.values) and not kinds,
        "value on one side": bool(one.claim.values) != bool(other.claim.values),
    }


def _cues(one: _Side, other: _Side) -> dict[str, float]:
    ended = bool(_ENDING.search(other.text)) and not _ENDING.search(one.text)
    updated = bool(_UPDATE.search(other.text))
    denials = [side for side in (one, other) if _DENIAL.search(side.text)]
    denied = len(denials) == 1 and not ended
    return {
        "ended": ended,
        "ended, covered": ended * other.covered,
        "ended, another thing": ended and bool(other.own_plain or other.own_names),
        "ended before": bool(_ENDING.search(one.text)),
        "updated": updated,
        "updated, covered": updated * max(one.covered, other.covered),
        "denied": denied,
        "denied, covered": denied * denials[0].covered if denials else 0,
        "both denied": len(denials) == 2,
        "opposites": _opposites(one, other),
    }


def _shape(one: _Side, other: _Side) -> dict[str, float]:
    old, new = one.claim, other.claim
    limits = [bool(keys_of(side.own) & lexicon.SETTINGS) for side in (one, other)]
    many = [claim.verb in lexicon.MANY_OBJECT_VERBS | {"have", "own"} for claim in (old, new)]
    prepositions = [{phrase.preposition for phrase in claim.phrases} for claim in (old, new)]
    return {
        "same subject": old.subject.keys == new.subject.keys,
        "two subjects": bool(one.own_subject and other.own_subject),
        "one limited": any(limits),
        "both many": all(many),
        "one many": any(many),
        "one-valued verb": bool({old.verb, new.verb} & lexicon.ONE_OBJECT_VERBS),
        "unique role": bool((old.keys | new.keys) & (lexicon.UNIQUE_MARKS | lexicon.UNIQUE_ROLES)),
        "both be": old.verb == new.verb == "be",
        "both of the speaker": old.subject.keys == new.subject.keys == {"i"},
        "same prepositions": prepositions[0] == prepositions[1],
        "only adds": not (one.own and other.own),
        "most covered": max(one.covered, other.covered),
        "least covered": min(one.covered, other.covered),
        "own words, count": min(len(one.own) + len(other.own), 10) / 5,
    }

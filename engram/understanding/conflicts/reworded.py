"""Conflicts between sentences that no rule aligns, judged by a small classifier on how the two differ.

Measurements weigh most. The words add which verbs hold one value. `training.conflicts` fits it.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from engram.domain.vectors import Encode
from engram.text.words import is_common_word
from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.attributes import attributes
from engram.understanding.conflicts.categories import same_category
from engram.understanding.conflicts.claims import Claim, keys_of, read_claims
from engram.understanding.conflicts.slots import differing_kinds, may_nest, named
from engram.understanding.conflicts.values import CALENDAR, Word
from engram.understanding.linear import Features, Linear, tokens

WEIGHTS = Path(__file__).with_name("reworded.json")
_ENDING = re.compile(
    r"\b(?:cancell?ed|called off|dropped|rid of|broke up|split up|finished|completed|passed|died|left"
    r"|sold|quit|stopped|closed|ended|lapsed?|g[ai]ven? up|stepped down|resigned|removed|deleted|retired"
    r"|deprecated|abandoned|scrapped|replaced|shut down|unsubscribed|no longer|any ?more"
    r"|graduated|divorced|laid off|paid off|shelved|(?:pulled|dropped) out|withdrew|cut out|came off)\b",
    re.IGNORECASE,
)
_UPDATE = re.compile(
    r"\b(?:now|(?:my|our|their|s) new|only|moved|switched|changed|re(?:nam|schedul|locat|brand|duc)ed"
    r"|pushed|postponed|extended|raised|lowered|cut|grown|upgraded|downgraded|promoted|transferred"
    r"|took over|migrated|became|these days|instead)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:no|not|never|without|nobody|avoids?|hates?|dislikes?|cannot)\b|n['’]t\b", re.I)
_LACK = re.compile(
    r"(?i)\w-free\b|\w{4}less\b|\bnon-|\b(?:intolerant|sober|single|vegan|vegetarian|banned|complete)\b"
)
_LISTING = lexicon.MANY_OBJECT_VERBS - lexicon.keys("like want") | lexicon.keys(
    "compatible friend active translate hire export"
)
_LEAST_COSINE = 0.3
_LEAST_COSINE_ENDED = 0.5
"""Any two everyday words are about 0.4 alike, such as "sister" and "job"."""
_SEEKING = lexicon.keys("looking searching applying")
_WORDS = 0.35
_LIMITS = lexicon.SETTINGS - lexicon.keys("work home open close public private free paid")
_PERSON = lexicon.keys("i im my the user their")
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
    return Linear(**fitted)


def reworded_conflict(a: str, b: str, encode: Encode) -> bool:
    measured = features(a, b, encode)
    return measured is not None and _model().probability(measured) >= _model().threshold


def features(a: str, b: str, encode: Encode) -> Features | None:
    """None for a pair that is plainly no conflict, or that is not two short statements."""
    olds, news = read_claims(a), read_claims(b)
    if len(olds) != 1 or len(news) not in (1, 2):
        return None
    old = olds[0]
    new = max(news, key=lambda claim: len(old.keys & claim.keys - _EMPTY))
    one, other = _Side(a, old, new), _Side(b, new, old)
    if not (old.verb and new.verb) or _leave_room(one, other) or _agree(one, other):
        return None
    if _likeness(one, other, encode) < _least_likeness(one, other) and not _is_replaced(one, other):
        return None
    measured = _differences(one, other, encode) | _cues(one, other) | _shape(one, other) | _doubts(one, other)
    return measured | _words(a, b) | {"two claims": len(news) - 1}


def _likeness(one: _Side, other: _Side, encode: Encode) -> float:
    """Of what they say. Being about one person makes "plays the cello" no more like "moved to Leeds"."""
    left_out = _person(one, other)
    ours, theirs = ([word for word in side.content if word.key not in left_out] for side in (one, other))
    return _cosine(ours, theirs, encode)


def _person(one: _Side, other: _Side) -> frozenset[str]:
    """Whom both are about. An ending of Maya's is also about the Maya of "Maya's birthday"."""
    subject, ending = one.claim.subject, _ENDING.search(other.text)
    if ending and other.claim.subject.keys < subject.keys:
        subject = other.claim.subject
    is_named = (
        not subject.determiner and len(subject.words) == 1 and not is_common_word(subject.words[0].text)
    )
    is_person = is_named or one.claim.personal or (ending and other.claim.personal)
    return subject.keys if is_person and subject.keys == other.claim.subject.keys else frozenset()


def _least_likeness(one: _Side, other: _Side) -> float:
    """What somebody ends must be named in the older fact, or be much like it."""
    person = _person(one, other)
    is_unnamed = keys_of(one.content) & keys_of(other.content) <= person
    is_unrelated = person and is_unnamed and not _of_one_category(one, other)
    return _LEAST_COSINE_ENDED if is_unrelated and _ENDING.search(other.text) else _LEAST_COSINE


def _is_replaced(one: _Side, other: _Side) -> bool:
    """A change to something of the same sort, whose name may be nothing like the old one's."""
    return bool(_UPDATE.search(other.text)) and _of_one_category(one, other)


def _of_one_category(one: _Side, other: _Side) -> bool:
    return any(same_category(x.text, y.text) for x in one.own for y in other.own)


def _leave_room(one: _Side, other: _Side) -> bool:
    """Whether a value is only added, or another time, place or person is meant."""
    old, new = one.claim, other.claim
    return (
        old.additive
        or new.additive
        or all(keys_of(side.own) & _LIMITS for side in (one, other))
        or any(keys_of(side.own_subject) & lexicon.PEOPLE for side in (one, other))
        or (old.personal and new.personal and old.about_self != new.about_self)
        # What happened once rules nothing out.
        or (old.tense == "past" and old.verb not in lexicon.ONCE_IN_A_LIFE)
        # The rules have compared these, and know a nickname or a city's region for what it is.
        or bool({each.name for each in attributes(old)} & {each.name for each in attributes(new)})
        or bool(one.own_names and other.own_names and may_nest(one.own_names, other.own_names))
        or _only_moves(one, other)
        or (not _UPDATE.search(other.text) and _about_two_things(one, other))
    )


def _only_moves(one: _Side, other: _Side) -> bool:
    """Whoever moves is still pregnant, or a nurse."""
    old, new = one.claim, other.claim
    is_quality = old.verb == "be" and not (old.values or one.own_names or old.phrase(*lexicon.PREPOSITIONS))
    return is_quality and new.verb == "move" and new.personal and not new.about_self


def _about_two_things(one: _Side, other: _Side) -> bool:
    old, new = one.claim, other.claim
    opposites, kinds = _opposites(one, other), differing_kinds(old, new)
    if opposites and kinds:
        return True  # It opens at 8 and closes at 6.
    if kinds and (
        any(keys_of(side.own) & _LIMITS for side in (one, other)) or _is_desire(old) != _is_desire(new)
    ):
        return True  # A value for tests alone, or one that is only aimed for.
    name = old.phrase("") if old.verb == "be" and len(old.phrases) == 1 else None
    is_elsewhere = old.subject.keys == new.subject.keys and other.own_names and not new.phrase("")
    if name and named(name.words) and is_elsewhere:
        return True  # Who she is, and where she works.
    if _ENDING.search(other.text) and old.verb in new.keys and one.own and other.own:
        return True  # Plays the piano, and stopped playing the violin.
    if _ENDING.search(other.text) and keys_of(one.own) & _SEEKING and old.phrase("for"):
        return True  # Looks for a job, and quit one.
    if old.verb != new.verb:
        return False
    if _DENIAL.search(f"{one.text} {other.text}"):
        return bool(one.own_names and other.own_names)
    if not opposites:
        first = old.phrases[0].head if old.phrases else ""
        is_list = old.verb in _LISTING or (old.verb == "be" and first in _LISTING and first in new.keys)
        if is_list and not (old.personal and kinds):
            return True
    # Good at chess and bad at poker: the second difference explains the first.
    slots = [(claim.subject, *claim.phrases) for claim in (old, new)]
    return (
        len(slots[0]) == len(slots[1])
        and sum(bool((x.keys ^ y.keys) - _EMPTY) for x, y in zip(*slots, strict=True)) >= 2
    )


def _is_desire(claim: Claim) -> bool:
    return claim.verb == "want"


def _agree(one: _Side, other: _Side) -> bool:
    """Two ways of saying no: "is debt-free" and "has no debts", "is private" and "is not public"."""
    denying = [bool(_DENIAL.search(side.text)) for side in (one, other)]
    if _opposites(one, other) and any(denying):
        return True
    is_ended = [bool(_ENDING.search(side.text)) for side in (one, other)]
    lacking = [bool(_LACK.search(side.text)) for side in (one, other)]
    return (denying[0] or is_ended[0] or lacking[0]) and (denying[1] or is_ended[1] or lacking[1])


def _doubts(one: _Side, other: _Side) -> dict[str, float]:
    """Signs that the two leave room for each other, none of which settles it."""
    old, new = one.claim, other.claim
    ended, updated = bool(_ENDING.search(other.text)), bool(_UPDATE.search(other.text))
    turned = ended or bool(_DENIAL.search(f"{one.text} {other.text}"))
    kinds, shared = differing_kinds(old, new), keys_of(one.content) & keys_of(other.content)
    is_cued = turned or updated or bool(kinds)
    return {
        "unrelated subjects": not (old.subject.keys & new.keys or new.subject.keys & old.keys),
        "adds, not turned": not (turned or (one.own and other.own)),
        "nothing shared": not shared,
        "nothing shared, no cue": not (is_cued or shared),
        "nothing shared, ended": ended and not shared,
        "paraphrase": not (is_cued or _alternatives(one, other) or old.verb == new.verb),
        "ended, another name": ended and bool(other.own_names) and other.covered < 0.5,
        "an event": new.tense == "past" != old.tense and not (turned or updated),
        "a plan": "future" in (old.tense, new.tense) or _is_desire(old) != _is_desire(new),
        "two verbs, valued": old.verb != new.verb and bool(kinds) and not updated,
        "two verbs, one subject": old.verb != new.verb
        and old.subject.keys == new.subject.keys
        and not is_cued,
        "one negated": old.negated != new.negated,
        "changed": new.changed,
        "same verb": old.verb == new.verb,
        "one word for another": len(one.own) == len(other.own) == 1,
        "more exact": bool(other.own_names) and not one.own_names,
        "shared words": min(len(shared), 3) / 2,
        "same sort": _of_one_category(one, other),
        "replaced": _is_replaced(one, other),
    }


def _words(a: str, b: str) -> dict[str, float]:
    old, new = ({lexicon.key_of(word) for word in tokens(text)} - _PERSON for text in (a, b))
    places = {"both": old & new, "old": old - new, "new": new - old, "one": old ^ new}
    return {f"{place}: {word}": _WORDS for place, words in places.items() for word in words}


def _alternatives(one: _Side, other: _Side) -> bool:
    return bool(one.own_names and other.own_names) or _opposites(one, other)


def _opposites(one: _Side, other: _Side) -> bool:
    return any(frozenset({x.key, y.key}) in lexicon.OPPOSITES for x in one.own for y in other.own)


def _cosine(a: Sequence[Word], b: Sequence[Word], encode: Encode) -> float:
    if not (a and b):
        return 0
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

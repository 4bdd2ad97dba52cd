"""Features for `signals`: how the subject of a reply stands to that of the message before it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engram.text.sentences import pattern
from engram.understanding.conflicts import lexicon
from engram.understanding.corrections.words import NUMERIC, Word, occurrences, read_words

_SELF = lexicon.listed("i im ive id ill we weve you youre youve aku saya gue gw kami kita kamu ich")
_OWN = _SELF | lexicon.listed("me my mine our your")
_LIGHT = lexicon.keys(
    """be have do get go use run set take make put keep hold move switch change migrate relocate listen
    sit base day time current new usual main mostly everything week month year last next since ago
    oclock user assistant asked hari sudah"""
)
_ROLES = lexicon.UNIQUE_ROLES - lexicon.PEOPLE | lexicon.keys("home city favorite preferred")
_BEINGS = ("relation", "pet")
_TIMES = ("weekday", "month", "time of day", "season")
_QUALIFIERS = lexicon.SETTINGS - _LIGHT - lexicon.keys("work home start end open close server client read")
_PREAMBLE = pattern(
    r"(?:(?:noted|saved|got it|understood|ok|okay|oke|sure|great|right|alright|done|so|since|as(?= you)"
    r"|because|and|but|given that|yes|sorry"
    r"|i see|i(?:'ve| have|'ll)? (?:noted|note|assumed?|remember|recall|think|believe)(?: that)?"
    r"|(?:last time )?you (?:said|mentioned|told me)(?: that)?"
    r"|according to my \w+|from what i remember|sounds like|remember(?: that)?|no|actually"
    r"|btw)\b[\s,:!.—-]*)*"
)


@dataclass(frozen=True)
class _Subject:
    """What a clause gives a value for."""

    words: tuple[Word, ...]
    topic: frozenset[str]
    head: frozenset[str]
    """The words before its verb."""
    verbs: frozenset[str]
    of_self: bool
    past: bool


def is_action(sentence: str) -> bool:
    """Whether the assistant says what it does, and not how things are."""
    lead = _PREAMBLE.match(sentence.replace("’", "'"))
    return bool(re.match(r"(?i)(?:i|let me|here|\w{3,}ing)\b", sentence[lead.end() if lead else 0 :]))


def kinship(text: str, wrong: str, reply: str, right: str) -> str:
    """How the subject of `right` in a reply stands to that of `wrong` in what it answers."""
    theirs, ours = next(_subjects(text, wrong, ()), None), next(_subjects(reply, right, ()), None)
    if not (ours and theirs):
        return "unknown"
    if ours.past and not theirs.past:
        return "past"
    if ours.of_self and theirs.of_self and ours.verbs and theirs.verbs and not ours.verbs & theirs.verbs:
        return "other verb"
    if not ours.topic:
        return "self" if ours.of_self else "bare"
    if _are_rivals(ours, theirs) or _are_rivals(theirs, ours):
        return "other owner" if any(w.kind in _BEINGS and w.key in ours.head for w in ours.words) else "rival"
    if ours.topic <= theirs.topic:
        return "same"
    if ours.head and ours.head <= theirs.head and ours.topic - theirs.topic and theirs.topic - ours.topic:
        return "other verb"
    return "related" if ours.topic & theirs.topic else "new noun" if ours.head else "new"


def _subjects(text: str, value: str, names: Sequence[str], *, denied: bool = False) -> Iterator[_Subject]:
    words = read_words(text)
    for run in occurrences(value, words):
        if denied or not run[0].denied:
            left_out = [*names, *(word.key for word in run)]
            near = [word for word in words if word.clause == run[0].clause]
            subject = _subject(near, left_out, names)
            if not (subject.head or subject.of_self):
                # "For staging, use 5432", "I live in Berlin and work at Acme".
                earlier = [word for word in words if word.clause == run[0].clause - 1]
                if near[0].text == "and":
                    earlier = [word for word in earlier if word.text in _SELF] if subject.verbs else []
                subject = _subject([*earlier, *near], left_out, names)
            yield subject


def _subject(words: Sequence[Word], left_out: Sequence[str], names: Sequence[str]) -> _Subject:
    telling = [
        word
        for word in words
        if word.is_value
        and word.key not in (*left_out, *_LIGHT, *_OWN)
        and word.kind not in NUMERIC
        and not (word.denied and word.kind)
    ]
    opening: list[Word] = []
    for place, word in enumerate(words):
        after = words[place + 1] if place + 1 < len(words) else None
        is_noun = (
            not place or words[place - 1].text in lexicon.DETERMINERS or (after and after.text in lexicon.BE)
        )
        ends = word.text in lexicon.AUXILIARIES or (word.is_verb and not is_noun)
        if ends or (opening and word.text in lexicon.PREPOSITIONS) or word.key in set(left_out) - set(names):
            break
        opening.append(word)
        if word.text in _SELF or (word.is_verb and not place and after and not after.is_value):
            break
    is_self = any(word.text in _SELF or word.key in names for word in opening)
    of_self = is_self or [word.text for word in opening[-2:]] in (["the", "user"], ["user"])
    head = frozenset(word.key for word in opening if word in telling and not of_self)
    verbs = [word for word in telling if word.is_verb and word.key not in head]
    past = any(
        word.is_past
        and not (place and words[place - 1].text in ("is", "are", "im", "am", "ive", "have", "has"))
        for place, word in enumerate(words)
        if word.key not in lexicon.CHANGE_VERBS
        and (word in verbs or word.text in ("was", "were", "went", "used"))
    )
    topic = frozenset(word.key for word in telling)
    return _Subject(tuple(words), topic, head, frozenset(word.key for word in verbs), of_self, past)


def _are_rivals(ours: _Subject, theirs: _Subject, *, sweeping: bool = False) -> bool:
    """Whether they plainly speak of two things: staging and production, me and my sister.

    A `sweeping` statement, such as "we use pnpm", holds for all that is ours.
    """
    only_ours, only_theirs = (
        [word for word in one.words if word.key in one.topic - other.topic and word.key not in one.verbs]
        for one, other in ((ours, theirs), (theirs, ours))
    )
    for one, other, only_other in ((ours, theirs, only_theirs), (theirs, ours, only_ours)):
        if one.of_self and other.head and not (sweeping or other.head & (one.topic | _ROLES)):
            return True
        named = {word.key for word in other.words if word.kind == "name" and not word.owns}
        has_owner = any(word.key in other.head and (word.kind in _BEINGS or word.owns) for word in only_other)
        is_short_for = (
            one.head and one.head <= other.head and not any(word.text in _OWN for word in one.words)
        )
        if has_owner and not (is_short_for or named & other.head & one.head):
            return True
    if ours.head - theirs.topic - _ROLES and theirs.head - ours.topic - _ROLES:
        return True
    return any(
        {one.key, other.key} <= _QUALIFIERS
        or (one.kind == other.kind and one.kind in ("relation", *_TIMES))
        or _beside(one, ours) & _beside(other, theirs)
        for one in only_ours
        for other in only_theirs
    )


def _beside(word: Word, subject: _Subject) -> set[tuple[int, str]]:
    place = subject.words.index(word)
    return {
        (step, subject.words[place + step].key)
        for step in (-1, 1)
        if 0 <= place + step < len(subject.words) and subject.words[place + step].key in subject.topic
    }

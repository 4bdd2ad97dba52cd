"""Whether a text states a corrected value of the same thing.

Sharing the value is not enough: when staging turns out to be on 6543, production stays on 5432, and a move
from Berlin leaves a birthplace and a sister there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engram.extract.sentences import split_sentences
from engram.learn.conflicts import compare, lexicon
from engram.learn.corrections.words import NUMERIC, Word, affirms, occurrences, read_words

_SELF = lexicon.listed("i im ive id ill we weve you youre youve aku saya gue gw kami kita kamu ich")
_OWN = _SELF | lexicon.listed("me my mine our your")
_LIGHT = lexicon.keys(
    """be have do get go use run set take make put keep hold move switch change migrate relocate listen
    sit base day time current new usual main mostly everything week month year last next since ago
    oclock user assistant asked hari sudah"""
)
_ROLES = lexicon.UNIQUE_ROLES - lexicon.PEOPLE | lexicon.keys("home city favorite preferred")
_OF_ONESELF = lexicon.keys("live home city name call")
_ATTITUDES = lexicon.keys("like hate want know miss learn try visit teach recommend")
_BEINGS = ("relation", "pet")
_TIMES = ("weekday", "month", "time of day", "season")
_WHEN = lexicon.keys("morning afternoon evening night weekday today tomorrow tonight")
_QUALIFIERS = lexicon.SETTINGS - _LIGHT - lexicon.keys("work home start end open close server client read")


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


def has_subject(text: str, value: str) -> bool:
    """Whether `text` says what `value` is the value of: "staging is on 6543", but not "we're on 6543"."""
    subject = next(_subjects(text, value, (), denied=True), None)
    if subject is None:
        return False
    is_figure = read_words(value)[0].kind in (*NUMERIC, *_TIMES)
    first, *rest = subject.words
    if affirms(value, first.text) and any(word.text in lexicon.BE or word.is_verb for word in rest):
        return bool(subject.topic)  # "Anand is my manager".
    return bool(subject.head or (subject.of_self and (subject.topic or not is_figure)))


def is_narrower(text: str, wrong: str, other: str, right: str) -> bool:
    """Whether `text` says more exactly which thing `other` means: "the staging port" against "the port"."""
    narrow, wide = next(_subjects(text, wrong, ()), None), next(_subjects(other, right, ()), None)
    if not (narrow and wide and wide.head and wide.head <= narrow.topic):
        return False
    is_named = any(word.key in wide.head and word.kind == "name" and word.capital for word in narrow.words)
    return bool(narrow.head - wide.topic) and not is_named


def may_be_echoed(text: str, claim: str, wrong: str, *, just_said: bool) -> bool:
    """Whether the assistant's `claim` may have taken `wrong` from the user's `text`, in other words."""
    theirs, ours = next(_subjects(text, wrong, ()), None), next(_subjects(claim, wrong, ()), None)
    if not (ours and theirs) or theirs.past or _are_rivals(ours, theirs):
        return False
    if ours.of_self and theirs.of_self and ours.verbs != theirs.verbs:
        return False
    return just_said or bool(ours.topic & theirs.topic) or read_words(wrong)[0].kind == "address"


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


def states_old_value(
    text: str, correction: str, wrong: str, right: str | None, *, loosely: bool = False, speaker: str = ""
) -> bool:
    """`loosely` is for an assistant's prose, which wraps a value in more words than a fact does."""
    names = [word.key for word in read_words(speaker)]
    ours = next(_subjects(correction, right or wrong, names, denied=right is None), None)
    ours = ours or _subject(
        read_words(correction), [*names, *(word.key for word in read_words(wrong))], names
    )
    for span in split_sentences(text):
        sentence = span.of(text)
        if (
            right
            and affirms(sentence, right)
            and not affirms(wrong, right)
            and _replaces(sentence, wrong, right)
        ):
            continue
        for theirs in _subjects(sentence, wrong, names):
            if right is None and not theirs.topic and len(read_words(wrong)) > 1:
                return True  # The whole sentence was denied.
            kind = occurrences(wrong, read_words(sentence))[0][0].kind
            if not _are_rivals(ours, theirs, sweeping=_is_choice(kind) and not ours.topic) and (
                _agree(ours, theirs, kind, loosely) or compare(sentence, correction, None) == "conflict"
            ):
                return True
    return False


def _replaces(sentence: str, wrong: str, right: str) -> bool:
    """ "5432 became 6543" knows of the change; "staging is on 5432 and the cache on 6543" does not."""
    words = read_words(sentence)
    if occurrences(f"{wrong} {right}", words):
        return False
    clauses = [{run[0].clause for run in occurrences(value, words)} for value in (wrong, right)]
    return bool(clauses[0] & clauses[1]) or not any(word.text == "and" for word in words)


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


def _is_choice(kind: str | None) -> bool:
    """Whether the value says by itself what it is the value of, as the name of an editor does."""
    return kind not in (None, "name", "color", "language", "job", "span", *_BEINGS, *NUMERIC, *_TIMES)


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


def _agree(ours: _Subject, theirs: _Subject, kind: str | None, loosely: bool) -> bool:
    shared, extra = ours.topic & theirs.topic, theirs.topic - ours.topic
    is_choice, is_bare = _is_choice(kind), not ours.topic - _ROLES
    if loosely:
        return bool(shared) or (is_choice and is_bare) or _agree(ours, theirs, kind, False)
    if (theirs.past and not ours.past) or (theirs.verbs - ours.verbs) & _ATTITUDES:
        return False
    if is_bare and ours.of_self:
        is_theirs = theirs.of_self or any(word.text in _OWN for word in theirs.words)
        if is_theirs and (is_choice or extra <= _OF_ONESELF):
            return True
    if extra & _QUALIFIERS - _WHEN or (ours.verbs and theirs.verbs and not ours.verbs & theirs.verbs):
        return False
    if ours.head and ours.head <= theirs.head and ours.topic <= theirs.topic and theirs.verbs <= ours.verbs:
        return True
    if not theirs.topic:
        return is_choice or (ours.of_self and theirs.of_self and is_bare)
    return bool(shared) and (len(extra) <= len(shared) or (shared == ours.topic and len(shared) > 1))

"""Whether two texts give a value for the same thing.

Sharing the value is not enough: when staging turns out to be on 6543, production stays on 5432, and a move
from Berlin leaves a birthplace and a sister there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engram.text.sentences import split_sentences
from engram.understanding.conflicts import compare, lexicon
from engram.understanding.corrections.swaps import Swap
from engram.understanding.corrections.words import (
    NUMERIC,
    SELF,
    Word,
    affirms,
    occurrences,
    read_words,
    subject_of,
)

_LIGHT = lexicon.keys(
    """be have do get go use run set take make put keep hold move switch change migrate relocate listen live
    sit base day time current new usual main mostly everything week month year last next since ago oclock
    user assistant asked hari sudah name call home city favorite preferred repo project"""
)
_TIMES = ("weekday", "month", "time of day", "season")
_TERSE_CHARS = 60
_QUALIFIERS = lexicon.SETTINGS - _LIGHT - lexicon.keys("work start end open close server client read")


@dataclass(frozen=True)
class Topic:
    """What a clause gives a value for."""

    subject: frozenset[str]
    """Empty for "I", "it" and a fragment."""
    owners: frozenset[str]
    """The people and animals in the subject."""
    names: frozenset[str]
    """The names in the subject."""
    nouns: frozenset[str]
    verbs: frozenset[str]
    of_self: bool
    past: bool

    @property
    def words(self) -> frozenset[str]:
        return self.nouns | self.verbs


def topics(text: str, value: str, speaker: str = "", *, denied: bool = False) -> Iterator[Topic]:
    """One for each clause that affirms `value`, or with `denied`, that has it at all."""
    words = read_words(text)
    for run in occurrences(value, words):
        if denied or not run[0].denied:
            clause = [word for word in words if word.clause == run[0].clause]
            topic = _topic(clause, run, speaker)
            if not (topic.subject or topic.of_self):
                # "For staging, use 5432", "I live in Berlin and work at Acme".
                earlier = [word for word in words if word.clause == run[0].clause - 1]
                if clause[0].text == "and":
                    earlier = list(subject_of(earlier))
                topic = _topic([*earlier, *clause], run, speaker)
            yield topic


def states_old_value(text: str, claim: str, swap: Swap, *, loosely: bool = False, speaker: str = "") -> bool:
    """Whether `text` gives the wrong value for what `claim` is about.

    `loosely` is for an assistant's prose, which wraps a value in more words than a fact does.
    """
    ours = [
        *topics(claim, swap.right or "", speaker),
        *topics(claim, swap.wrong, speaker, denied=True),
    ] or [_topic(read_words(claim), (), speaker)]
    ours = [topic for topic in ours if topic.subject or topic.of_self][:1] or ours[:1]
    is_choice = _is_choice(swap.wrong)
    for sentence in (span.of(text) for span in split_sentences(text)):
        if swap.right and _knows_of_change(sentence, swap.wrong, swap.right):
            continue
        for theirs in topics(sentence, swap.wrong, speaker):
            if len(text) > _TERSE_CHARS and not (theirs.words or theirs.of_self or is_choice or loosely):
                continue  # In a longer text, a word by itself is a label or an exclamation.
            if _agree(ours[0], theirs, is_choice, loosely) or (
                not _differ(ours[0], theirs) and compare(sentence, claim, None) == "conflict"
            ):
                return True
    return False


def _topic(clause: Sequence[Word], value: Sequence[Word], speaker: str) -> Topic:
    own = {word.key for word in read_words(speaker)}
    subject = subject_of(clause)
    of_self = any(word.text in SELF or word.key in own for word in subject) or [
        word.text for word in subject
    ] in (["the", "user"], ["user"])
    # "In Bandung with her cat" is no other home than "in Bandung".
    aside = next((w.start for w in clause if w.text == "with" and value and w.start > value[0].start), None)
    telling = [
        word
        for word in clause
        if word.is_value
        and word not in value
        and word.key not in _LIGHT | own
        and word.text not in SELF
        and not (word.kind and word.denied)
        and (word in subject or word.kind not in NUMERIC)
        and (aside is None or word.start < aside)
    ]
    head = [] if of_self else [word for word in telling if word in subject]
    verbs = [word for word in telling if word.is_verb and word not in subject]
    past = any(
        word.is_past and not (place and clause[place - 1].text in ("is", "are", "im", "am", "ive", "have"))
        for place, word in enumerate(clause)
        if word.key not in lexicon.CHANGE_VERBS and (word in verbs or (subject and place == len(subject)))
    )
    return Topic(
        subject=_keys(head),
        owners=_keys([word for word in head if word.kind in ("relation", "pet") or word.owns]),
        names=_keys([word for word in head if word.kind == "name"]),
        nouns=_keys([word for word in telling if word not in verbs]),
        verbs=_keys(verbs),
        of_self=of_self,
        past=past,
    )


def _differ(ours: Topic, theirs: Topic) -> bool:
    """Whether they plainly speak of two things: the parser and the installer, me and my sister."""
    if ours.nouns - theirs.words and theirs.nouns - ours.words:
        return True
    for one, other in ((ours, theirs), (theirs, ours)):
        if other.owners - one.words and not one.names & other.names:
            return True
        if one.of_self and other.subject and not other.subject & (one.words | lexicon.UNIQUE_ROLES):
            return True
    return False


def _agree(ours: Topic, theirs: Topic, is_choice: bool, loosely: bool) -> bool:
    shared, extra = ours.words & theirs.words, theirs.words - ours.words
    if loosely and shared and not _differ(ours, theirs):
        return True
    if _differ(ours, theirs) or (theirs.past and not ours.past) or extra & _QUALIFIERS:
        return False
    if is_choice and not ours.words:
        return not (theirs.verbs & lexicon.MANY_OBJECT_VERBS)  # "We use pnpm" holds for all that is ours.
    if theirs.verbs - ours.verbs and (ours.verbs or ours.of_self or ours.names or ours.owners):
        return False
    if not theirs.words:
        return is_choice or (ours.of_self == theirs.of_self and not ours.subject)
    return bool(shared) and len(extra - theirs.subject) <= len(shared)


def _is_choice(value: str) -> bool:
    """Whether the value implies its own topic, as "Vim" implies "editor"."""
    kinds = {word.kind for word in read_words(value)}
    return not kinds <= {
        None,
        "name",
        "color",
        "language",
        "job",
        "span",
        "relation",
        "pet",
        *NUMERIC,
        *_TIMES,
    }


def _knows_of_change(sentence: str, wrong: str, right: str) -> bool:
    """Whether the text describes the change itself, as "5432 became 6543" does."""
    words = read_words(sentence)
    if not affirms(sentence, right) or affirms(wrong, right):
        return False
    clauses = [{run[0].clause for run in occurrences(value, words)} for value in (wrong, right)]
    return bool(clauses[0] & clauses[1]) or not any(word.text == "and" for word in words)


def _keys(words: Sequence[Word]) -> frozenset[str]:
    return frozenset(word.key for word in words)

"""Reading a query: its terms, the time that it names and whose words it asks for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from engram.recall.periods import Period, named_period
from engram.storage.lance.candidates import Rarity
from engram.text.chunks import clip_middle
from engram.text.languages import regex, word_set
from engram.text.terms import terms
from engram.text.tokens import split_words
from engram.text.words import is_common_word

Subject = Literal["user", "assistant"]

_CHARS = 2_000
_TERMS = 24
_VAGUE_TERMS = 2
_ASKS_WHEN = regex("<search.asks_when>", re.I)
_ASKS_ASSISTANT = regex(r"\b<search.asks_assistant>\b", re.I)
_ABOUT_ONESELF = regex("<search.about_oneself>", re.I)
_OWNS = regex(r"\b<search.own_affairs>\b", re.I)
_MANNERS = frozenset(terms(" ".join(word_set("search.courtesies"))))


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[str]
    """What it is about."""
    capitalised: frozenset[str]
    """Those of the terms that are written like names."""
    period: Period | None
    asks_when: bool
    subject: Subject | None
    """Whether it speaks of "I", or asks what the assistant said."""
    is_manners: bool
    """It holds nothing but courtesies and stop words."""
    is_vague: bool
    """It holds only an everyday word or two, like "try again", which any memory may share."""
    names: tuple[str, ...] = ()
    """The terms by which it names speakers."""
    speakers: frozenset[str] = frozenset()

    def among(self, speakers: Iterable[str]) -> "Question":
        """People do not say their own names: a speaker's name asks for their messages, not for the word."""
        named = {name: found for name in speakers if (found := terms(name)) and found[0] in self.terms}
        if not named:
            return self
        names = tuple(term for term in self.terms if any(term in found for found in named.values()))
        rest = [term for term in self.terms if term not in names]
        return replace(self, terms=rest or self.terms, names=names, speakers=frozenset(named), is_vague=False)

    def in_first_person(self) -> str:
        """As the one named speaker would ask it, which is nearer to how they said it."""
        if len(self.speakers) != 1 or set(self.terms) <= set(self.names):
            return self.text
        (speaker,) = self.speakers
        name = rf"(?i)\b(?:{re.escape(speaker)}|{re.escape(speaker.split()[0])})(['’]s)?\b"
        return re.sub(name, lambda match: "my" if match[1] else "I", self.text)


def read_question(query: str, today: date, rarity: Rarity) -> Question:
    text = clip_middle(query, _CHARS)
    period = named_period(text, today)
    every = list(dict.fromkeys(terms(text)))
    meant = [term for term in every if term not in _MANNERS]
    of_time = terms(period.words) if period else []
    topic = [term for term in meant if term not in of_time] or meant or every
    words = [(word, set(terms(word)).intersection(topic)) for word in _words(text)]
    everyday = all(word.islower() and is_common_word(word) for word, found in words if found)
    return Question(
        text,
        terms=sorted(topic, key=rarity, reverse=True)[:_TERMS],
        capitalised=frozenset(term for word, found in words if word.istitle() for term in found),
        period=period,
        asks_when=bool(_ASKS_WHEN.search(text)),
        subject="assistant"
        if _ASKS_ASSISTANT.search(text)
        else "user"
        if _ABOUT_ONESELF.search(text)
        else None,
        is_manners=not meant,
        is_vague=len(topic) <= _VAGUE_TERMS and everyday and not _OWNS.search(text),
    )


def _words(text: str) -> list[str]:
    """Without the capitals that only begin a sentence."""
    return split_words(re.sub(r"(?:^|[.!?])\W*\w", lambda start: start[0].lower(), text))

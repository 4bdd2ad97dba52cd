"""Reading a query: its terms, the time that it names and whose words it asks for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from engram.recall.periods import Period, named_period
from engram.storage.lance.candidates import Rarity
from engram.text.languages import expand, regex, word_set
from engram.text.terms import terms
from engram.text.tokens import split_words
from engram.text.words import is_common_word

Subject = Literal["user", "assistant"]

_TERMS = 24
_VAGUE_TERMS = 2
_ASKS_WHEN = regex("<search.asks_when>", re.I)
_ASKS_NAME = regex("<search.asks_name>", re.I)
_JOINS = expand("<search.joins_names>")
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
    asks_name: bool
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

    def asked_about(self) -> frozenset[str]:
        """Ana in "What did Ana tell Ben?", and both in "What do Ana and Ben like?"."""
        if len(self.speakers) < 2 or re.search(_together(self.speakers), self.text):
            return self.speakers
        places = {name: re.search(_any_of([name]), self.text) for name in self.speakers}
        first = min((found.start() for found in places.values() if found), default=0)
        return frozenset(name for name, found in places.items() if not found or found.start() == first)

    def in_first_person(self) -> str:
        """As those asked about would ask it, which is nearer to how they said it."""
        if not self.speakers or set(self.terms) <= set(self.names):
            return self.text
        own = self.asked_about()
        text = _as(_together(self.speakers), "we", "our", self.text)
        text = _as(_any_of(own), "I", "my", text)
        return _as(_any_of(self.speakers), "you", "your", text)


def _any_of(speakers: Iterable[str]) -> str:
    names = [re.escape(form) for name in sorted(speakers) for form in (name, name.split()[0])]
    return rf"(?i:\b(?:{'|'.join(names)})\b)"


def _together(speakers: frozenset[str]) -> str:
    return f"(?i:both )?{_any_of(speakers)} {_JOINS} {_any_of(speakers)}"


def _as(names: str, pronoun: str, possessive: str, text: str) -> str:
    return re.sub(rf"{names}(['’]s\b)?", lambda match: possessive if match[1] else pronoun, text)


def read_question(text: str, today: date, rarity: Rarity) -> Question:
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
        asks_name=bool(_ASKS_NAME.search(text)),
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

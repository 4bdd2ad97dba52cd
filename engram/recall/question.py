"""Reading a query: its terms, the time that it names and whose words it asks for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from engram.recall.periods import Period, named_period
from engram.store.candidates import Rarity
from engram.text.terms import head_and_tail, terms

_CHARS = 2_000
_TERMS = 24
_ASKS_WHEN = re.compile(r"(?i)^\W*(?:when|how long)\b|\b(?:what|which) (?:year|month|day|date)\b|\bkapan\b")
# These say that something is wanted, and nothing about what.
_MANNERS = frozenset(
    terms(
        "please thanks thx hi hello hey ok okay yes yeah yep nope sure cool great good nice awesome perfect "
        "sorry lol haha hmm wow oh bye tell know remember remind recall mention say many kind "
        "tolong makasih terima kasih halo hai oke iya sip ingat"
    )
)


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[str]
    """What it is about."""
    period: Period | None
    asks_when: bool
    is_manners: bool
    """It holds nothing but courtesies and stop words."""
    names: tuple[str, ...] = ()
    """The terms by which it names speakers."""
    speakers: frozenset[str] = frozenset()

    def among(self, speakers: Iterable[str]) -> "Question":
        """People do not say their own names: a speaker's name asks for their messages, not for the word."""
        named = {name: found for name in speakers if (found := terms(name)) and found[0] in self.terms}
        names = tuple(term for term in self.terms if any(term in found for found in named.values()))
        rest = [term for term in self.terms if term not in names]
        return replace(self, terms=rest or self.terms, names=names, speakers=frozenset(named))

    def in_first_person(self) -> str:
        """As the one named speaker would ask it, which is nearer to how they said it."""
        if len(self.speakers) != 1 or set(self.terms) <= set(self.names):
            return self.text
        (speaker,) = self.speakers
        name = rf"(?i)\b(?:{re.escape(speaker)}|{re.escape(speaker.split()[0])})(['’]s)?\b"
        return re.sub(name, lambda match: "my" if match[1] else "I", self.text)


def read_question(query: str, today: date, rarity: Rarity) -> Question:
    text = head_and_tail(query, _CHARS)
    period = named_period(text, today)
    every = list(dict.fromkeys(terms(text)))
    meant = [term for term in every if term not in _MANNERS]
    of_time = terms(period.words) if period else []
    topic = [term for term in meant if term not in of_time] or meant or every
    rarest = sorted(topic, key=rarity, reverse=True)[:_TERMS]
    return Question(text, rarest, period, bool(_ASKS_WHEN.search(text)), not meant)

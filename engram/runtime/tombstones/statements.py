"""Recognising a forgotten statement where an agent has repeated it in its own words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from engram.domain.record import Record
from engram.runtime.tombstones.wording import words
from engram.text.terms import terms
from engram.text.words import is_common_word

_SHORTEST_RARE_WORD = 3


class Distance(IntEnum):
    """The nearer a text is to the statement, the less of it has to be repeated."""

    REPLY = 0
    """The answer to the message that said it."""
    DERIVED = 1
    """The agent's words in the same conversation, and what was made from it."""
    SOURCE = 2
    """The rest of the message that said it."""
    ELSEWHERE = 3
    """The agent's words in other conversations."""
    FINDING = 4
    """Facts that an agent or a tool supplied."""


@dataclass(eq=False)
class Statement:
    terms: set[str]
    rare: set[str]
    """Names, numbers and uncommon words that no remaining fact uses."""
    origin: str = "user"
    ids: set[str] = field(default_factory=set)
    """The memories that said it."""
    positions: dict[str | None, set[int]] = field(default_factory=dict)
    """By thread, their positions in it."""

    @classmethod
    def of(cls, text: str, origin: str = "user", quote: str | None = None) -> "Statement":
        # What the wording and the quote have in common is free of the wording's "User's ... is".
        both = f"{text} {quote or ''}"
        shared = set(terms(text)) & set(terms(quote or text)) or set(terms(both))
        uncommon = (word for word in words(both) if not is_common_word(word))
        rare = {term for word in uncommon if len(word) >= _SHORTEST_RARE_WORD for term in terms(word)}
        return cls(shared, rare & shared, origin)

    def said_in(self, records: Iterable[Record]) -> None:
        for record in records:
            self.ids.add(record.id)
            if record.thread:
                positions = self.positions.setdefault(record.thread, set())
                positions.update([record.seq] if record.kind == "episode" else [])

    def is_near(self, thread: str | None, evidence: Iterable[str]) -> bool:
        return thread in self.positions or not self.ids.isdisjoint(evidence)

    def is_mostly_in(self, found: set[str]) -> bool:
        return bool(self.terms) and 3 * len(self.terms & found) >= 2 * len(self.terms)

    def is_echoed_by(self, found: set[str], distance: Distance) -> bool:
        """`found` are the terms of one sentence."""
        shared = self.terms & found
        has_rare = not self.rare.isdisjoint(shared)
        match distance:
            case Distance.REPLY:
                return bool(shared)
            case Distance.DERIVED:
                return has_rare or self.is_mostly_in(found)
            case Distance.SOURCE:
                return has_rare
            case Distance.ELSEWHERE:
                return len(shared) > 1 and (has_rare or self.is_mostly_in(found))
            case Distance.FINDING:
                return len(shared) > 1 and has_rare

"""Why something that a language model wrote was not stored as written."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from engram.base.ids import derive_id
from engram.domain.note import Note

Reason = Literal[
    "quote", "name", "number", "opposite", "unsupported", "translated", "retelling", "echo", "change", "loss"
]
REASONS: dict[Reason, str] = {
    "quote": "Nobody who could say so said the words that it quotes.",
    "name": "It has a name that nobody gave.",
    "number": "It has a number or a date that nobody gave.",
    "opposite": "It says the opposite of what was said.",
    "unsupported": "What was said does not bear it out.",
    "translated": "It is a translation, which cannot be checked.",
    "retelling": "It retells the conversation.",
    "echo": "The assistant only repeated what is known.",
    "change": "The user did not say that the older fact has changed, so both are kept.",
    "loss": "The merge loses something that the entries say.",
}
COUNTER = "refused:"
"""Followed by a reason, the name of the ledger's count of it."""
_KEPT_CHARS = 600


@dataclass(frozen=True)
class Refusal:
    text: str
    reason: Reason

    def as_note(self, scope: str) -> Note:
        key = f"{self.reason}/{derive_id(scope, self.text)}"
        return Note(kind="refused", key=key, scope=scope, text=self.text[:_KEPT_CHARS])


class Refused(BaseModel):
    text: str
    reason: Reason
    explanation: str
    at: datetime


class Refusals(BaseModel):
    counts: dict[Reason, int]
    """For the whole home, since it began."""
    results: list[Refused]
    """Of one user or group, newest first."""


def reason_of(note: Note) -> Reason:
    return next(reason for reason in REASONS if note.key.startswith(f"{reason}/"))

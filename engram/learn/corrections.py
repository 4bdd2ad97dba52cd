"""Whether a message is a correction, and whether a stored text states what it corrected."""

import re

from engram.embed.types import Encode
from engram.store.record import Record

_CUE = re.compile(r"^\W*(no\W+actually|that'?s wrong|correction:)|\bi meant\b", re.IGNORECASE)


def is_correction(text: str, assistant: str | None, encode: Encode | None) -> bool:
    """Whether the user's `text` corrects the assistant's previous message, or their own earlier words."""
    return _CUE.search(text) is not None


def outdates(correction: Record, other: Record) -> bool:
    """Whether `other` states the value that `correction` corrected."""
    if not correction.wrong or other.id == correction.id or not correction.same_person(other):
        return False
    text = other.text.casefold()
    return correction.wrong.casefold() in text and (correction.right or "\0").casefold() not in text

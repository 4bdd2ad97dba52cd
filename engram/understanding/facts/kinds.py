"""The type and priority of a statement."""

import re
from datetime import date

from engram.model.fields import FactType, Priority
from engram.text.languages import phrase
from engram.text.sentences import pattern
from engram.understanding.facts.clauses import STANDING
from engram.understanding.facts.profile_entries import slot_of, style_slot
from engram.understanding.facts.wordings import label_slot

_DECISION = phrase(r"\b<facts.deciding>\b")
_LIKING = phrase(r"\b<facts.liking>\b|^<facts.opens_with_liking>\b")
_HEALTH = phrase(r"\b<facts.health>\b")
_INSTRUCTION = phrase(r"(?:please )?<facts.instruction>\b")
_TO_LISTENER = phrase(r"\b<facts.to_listener>\b")
_LESSON = phrase(r"\b<facts.lesson>\b")
_LANGUAGE = phrase(r"\b<profile.language>\b")
_ABOUT_USER = pattern(r"(?:the )?user(?:\x27s)? ")
_IN_FIRST_PERSON = {
    r"name is": "my name is",
    r"(?:goes by|is called|(?:prefers|likes|wants) to be called)": "call me",
    r"wants to be asked": "ask me",
    r"(?:prefers|likes|wants)": "I prefer",
}


def type_of(words: str) -> FactType:
    if _DECISION.search(words):
        return "decision"
    if _LIKING.search(words) or is_instruction(words):
        return "preference"
    return "insight" if _LESSON.search(words) else "observation"


def priority_of(words: str, kind: FactType, day: date | None) -> Priority:
    """High where forgetting does harm or breaks a promise; low for what happened on one day."""
    if kind == "decision" or is_about_health(words) or is_instruction(words):
        return "high"
    return (
        "low" if day and re.search(r"(?i)\b(went|had|saw|watched|visited|ate|tried)\b", words) else "medium"
    )


def labelled_slot(text: str) -> str | None:
    """The profile slot of a note about the user: "Name: Sam", "The user prefers short answers"."""
    if "\n" in text.strip() or len(text) > 200:
        return None
    label, _, value = text.partition(":")
    if re.search(r"\w", value) and (slot := label_slot(label.strip(" *_-"))):
        return _slot_for_value(slot, value)
    subject = _ABOUT_USER.match(text)
    rest = text[subject.end() if subject else 0 :].strip(" .")
    for opening, own_words in _IN_FIRST_PERSON.items():
        if match := re.match(rf"(?i){opening} ", rest):
            return slot_of(f"{own_words} {rest[match.end() :]}")
    return None


def _slot_for_value(slot: str, value: str) -> str | None:
    if slot == "language":
        return slot if _LANGUAGE.search(value) else None
    return style_slot(value) if slot == "style" else slot


def is_instruction(words: str) -> bool:
    return bool(_INSTRUCTION.match(words) or (STANDING.search(words) and _TO_LISTENER.search(words)))


def is_about_health(words: str) -> bool:
    return bool(_HEALTH.search(words))

"""The type and priority of a statement."""

import re
from datetime import date

from engram.model.fields import FactType, Priority
from engram.text.sentences import pattern
from engram.understanding.facts.clauses import STANDING
from engram.understanding.facts.names import LANGUAGES
from engram.understanding.facts.wishes import slot_of, style_slot
from engram.understanding.facts.wordings import label_slot

_HEALTH_WORDS = (
    r"allerg\w+|intoleran\w+|anaphyla\w+|epipen|co?eliac|diabet\w+|asthma\w*|epilep\w+|chronic|diagnosed"
    r"|pregnan\w+|medication|\d+ ?mg|insulin|blood (?:type|pressure|thinners?)|wheelchair|deaf|\w*blind"
    r"|dyslexi\w+|adhd|autis\w+"
    r"|arthritis|surgery|pacemaker|sober|vegan|vegetarian|halal|kosher|alergi|hamil"
)
_LIKING_WORDS = (
    r"prefer\w*|favou?rite|fan of|can't stand|go-to|(?:i|we)(?: \w+){0,2} (?:like|love|hate|enjoy|dislike"
    r"|adore|detest)|i'd rather|i'm (?:\w+ )?into|suka|benci|favorit\w*|喜欢|讨厌"
)
_DECIDING_WORDS = (
    r"decided|decision|settled on|agreed(?! with)|chose|chosen|opted|going with|went with|go with"
    r"|sticking with|we picked|switch(?:ed|ing) (?:\w+ ){0,3}to|migrat(?:ed|ing) (?:\w+ ){0,3}(?:to|off)"
    r"|(?:we|we're|we've) dropp(?:ed|ing)|ditch(?:ed|ing)"
    r"|standardi[sz](?:ed|ing)|for good"
    r"|(?:let's|we'll) (?:just |also )?(?:use|go with|stick (?:with|to)|switch to|settle on)"
    r"|memutuskan|putuskan|mutusin|sepakat|diputuskan|决定"
)
_DECISION = pattern(rf"\b(?:{_DECIDING_WORDS})\b")
_LIKING = pattern(rf"\b(?:{_LIKING_WORDS})\b|^(?:likes|loves|hates|dislikes|enjoys)\b")
_HEALTH = pattern(rf"\b(?:{_HEALTH_WORDS})\b")
_INSTRUCTION = pattern(
    r"(?:please )?(?:always|never|don't|do not|stop|use|avoid|keep|stick to|default to|assume|jangan"
    r"|selalu)\b"
)
_TO_LISTENER = pattern(
    r"\b(?:(?:when|if|whenever) you|you (?:should|must)|from now on|going forward|by default|whenever"
    r"|mulai sekarang)\b"
)
_LESSON = pattern(
    r"\b(?:turns out|turned out|lesson|learned that|the (?:fix|trick|cause) (?:is|was)|root cause|gotcha"
    r"|only works|ternyata)\b"
)
_TONGUE = pattern(rf"\b(?:{LANGUAGES}|bahasa)\b")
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
    if kind == "decision" or _HEALTH.search(words) or is_instruction(words):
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
        return slot if _TONGUE.search(value) else None
    return style_slot(value) if slot == "style" else slot


def is_instruction(words: str) -> bool:
    return bool(_INSTRUCTION.match(words) or (STANDING.search(words) and _TO_LISTENER.search(words)))

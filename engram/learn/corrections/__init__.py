"""Whether a message is a correction, and whether a stored text states what it corrected."""

from engram.embed.types import Encode
from engram.learn.conflicts import compare
from engram.learn.corrections.signals import correction_probability
from engram.learn.corrections.subjects import is_personal, states_old_value
from engram.store.record import Record

CORRECTION = "correction"
"""The tag of every correction, also of one that is stored as a profile fact."""


def is_correction(text: str, assistant: str | None, encode: Encode | None) -> bool:
    """Whether the user's `text` corrects the assistant's previous message, or their own earlier words."""
    probability, threshold = correction_probability(text, assistant, encode)
    return probability >= threshold


def outdates(correction: Record, other: Record) -> bool:
    """Whether `other` states the value that `correction` corrected. The caller sees to time and scope."""
    if other.id == correction.id or "external" in (other.origin, correction.origin) or other.type == "error":
        return False
    if correction.project and other.project not in (None, correction.project) and not is_personal(correction.text):
        return False
    if not _same_speaker(correction, other):
        return False
    if not correction.wrong:
        return other.role != "assistant" and compare(other.text, correction.text, None) == "conflict"
    return states_old_value(
        other.text,
        correction.text,
        correction.wrong,
        correction.right,
        loosely=other.role == "assistant" or other.type == "session_summary",
        speaker=correction.speaker or "",
    )


def _same_speaker(correction: Record, other: Record) -> bool:
    """Anyone in a group can correct the port of a server, but only Ana where Ana lives."""
    is_private = not correction.scope.startswith("group:")
    if other.origin != "user":
        if is_private or not is_personal(correction.text):
            return True
        return other.sender == correction.sender or bool(correction.speaker and correction.speaker in other.text)
    return correction.same_person(other) or not (is_personal(correction.text) or is_personal(other.text))

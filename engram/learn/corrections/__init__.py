"""Whether a message is a correction, and whether a stored text states what it corrected."""

from engram.embed.types import Encode
from engram.learn.conflicts.verdict import compare, is_personal
from engram.learn.corrections.signals import correction_probability, is_marked, opening
from engram.learn.corrections.subjects import states_old_value
from engram.learn.corrections.wording import swapped, without_denial
from engram.learn.corrections.words import affirms
from engram.store.record import Record

CORRECTION = "correction"
"""The tag of every correction, also of one that is stored as a profile fact."""
_DOUBTFUL = 0.1


def is_correction(text: str, assistant: str | None, encode: Encode | None) -> bool:
    """Whether the user's `text` corrects the assistant's previous message, or their own earlier words."""
    probability, threshold = correction_probability(text, assistant, encode)
    return probability >= threshold


def may_be_correction(text: str, assistant: str | None, encode: Encode | None) -> bool:
    """Also a doubtful "no, ..." or "actually ...", which counts if it contradicts the user's own words."""
    probability, threshold = correction_probability(text, assistant, encode)
    return probability >= threshold or (probability >= _DOUBTFUL and is_marked(opening(text)))


def outdates(correction: Record, other: Record) -> bool:
    """Whether `other` states the value that `correction` corrected. The caller sees to time and scope."""
    if other.id == correction.id or "external" in (other.origin, correction.origin) or other.type == "error":
        return False
    if correction.wrong:
        is_prose = other.role == "assistant" or other.type == "session_summary"
        text = without_denial(other.text) if other.type == "correction" else other.text
        is_stated = _states_old_value(correction, text, loosely=is_prose)
    else:
        is_stated = other.origin == "user" and compare(other.text, correction.text, None) == "conflict"
    return is_stated and _applies_to(correction, other)


def without_outdated_lines(correction: Record, summary: Record) -> str:
    lines = (summary.model_copy(update={"text": line}) for line in summary.text.splitlines())
    return "\n".join(line.text for line in lines if not outdates(correction, line))


def corrected_task(correction: Record, task: str) -> str:
    """The task with the right value in place of the wrong one. Empty if there is no right one."""
    if not _states_old_value(correction, task, loosely=True):
        return task
    return swapped(task, correction.wrong or "", correction.right) if correction.right else ""


def _states_old_value(correction: Record, text: str, *, loosely: bool) -> bool:
    wrong = correction.wrong
    if not (wrong and affirms(text, wrong)):
        return False
    if correction.slot == "name" and loosely:
        return True
    speaker = correction.speaker or ""
    return states_old_value(
        text, without_denial(correction.text), wrong, correction.right, loosely=loosely, speaker=speaker
    )


def _applies_to(correction: Record, other: Record) -> bool:
    """Anyone in a group can correct the port of a server, but only Ana where Ana lives."""
    is_own = bool(correction.slot) or is_personal(correction.text)
    # "We use pnpm" holds for one repository, "I live in Lisbon" for all.
    is_general = is_own and not (affirms(correction.text, "we") or affirms(correction.text, "our"))
    if correction.project and other.project not in (None, correction.project) and not is_general:
        return False
    if other.sender is None:
        is_named = bool(correction.speaker) and affirms(other.text, correction.speaker or "")
        return not (is_own and correction.scope.startswith("group:")) or is_named
    return correction.same_person(other) or not (is_own or is_personal(other.text))

"""Whether a stored text states what a correction set right."""

from engram.domain.project import are_apart
from engram.domain.record import Record, fingerprint
from engram.understanding.conflicts.verdict import compare, is_personal
from engram.understanding.corrections.swaps import (
    Swap,
    denials,
    in_users_voice,
    last_values,
    meaning,
    replacements,
    swapped,
)
from engram.understanding.corrections.topics import states_old_value
from engram.understanding.corrections.wording import as_stated, unquoted
from engram.understanding.corrections.words import affirms

CORRECTION = "correction"
"""The tag of every correction, also of one that is stored as a profile fact."""


def outdates(correction: Record, other: Record) -> bool:
    """Whether `other` states a value that `correction` corrected. The caller sees to time and scope."""
    if other.id == correction.id or "external" in (other.origin, correction.origin) or other.type == "error":
        return False
    is_prose = other.role == "assistant" or other.is_summary
    text = in_users_voice(other.text) if other.role == "assistant" else meaning(other.text)
    is_stated = any(_states(text, correction, swap, loosely=is_prose) for swap in _swaps(correction))
    if not is_stated and other.origin == "user" and (other.kind == "fact" or not correction.wrong):
        is_stated = not is_prose and any(
            not (correction.right and swap.right == correction.right)
            for swap in contradictions(correction, other)
        )
    return is_stated and _applies_to(correction, other)


def contradictions(correction: Record, other: Record) -> list[Swap]:
    """The values in `other` that cannot hold beside `correction`, whichever it took for the wrong one."""
    claim, text = meaning(correction.text), meaning(other.text)
    if compare(text, claim, None) != "conflict":
        return []
    swaps = replacements(claim, text) or filter(None, [last_values(claim, text)])
    return [swap for swap in swaps if states_old_value(text, claim, swap)]


def without_outdated_lines(correction: Record, summary: Record) -> str:
    lines = (summary.model_copy(update={"text": line}) for line in summary.text.splitlines())
    return "\n".join(line.text for line in lines if not outdates(correction, line))


def corrected_task(correction: Record, task: str) -> str:
    """The task with the right value in place of the wrong one. Empty if there is no right one."""
    for swap in _swaps(correction):
        if _states(task, correction, swap, loosely=True):
            task = swapped(task, swap.wrong, swap.right) if swap.right else ""
    return task


def _swaps(correction: Record) -> list[Swap]:
    """A row has room for one wrong value. Its text shows the others."""
    if not correction.wrong:
        return []
    words, answered = unquoted(correction.text)
    others = [swap for swap in (*denials(words), *replacements(words, answered)) if swap.right]
    return list(dict.fromkeys([Swap(correction.wrong, correction.right), *others]))


def _states(text: str, correction: Record, swap: Swap, *, loosely: bool) -> bool:
    if not affirms(text, swap.wrong):
        return False
    if correction.slot == "name" and loosely:
        return True
    words = as_stated(unquoted(correction.text)[0])
    if swap.right and fingerprint(swapped(text, swap.wrong, swap.right)) == fingerprint(words):
        return True  # The same sentence with another value, in any language.
    return states_old_value(text, _claim(correction), swap, loosely=loosely, speaker=correction.speaker or "")


def _claim(correction: Record) -> str:
    """The sentence that says what was corrected."""
    words, answered = unquoted(correction.text)
    claim = meaning(correction.text)
    return in_users_voice(answered) if answered and claim == words else claim


def _applies_to(correction: Record, other: Record) -> bool:
    """Anyone in a group can correct the port of a server, but only Ana where Ana lives."""
    claim = _claim(correction)
    is_own = bool(correction.slot) or is_personal(claim)
    # "We use pnpm" holds for one repository, "I live in Lisbon" for all.
    is_general = is_own and not (affirms(claim, "we") or affirms(claim, "our"))
    if are_apart(other.project, correction.project) and not is_general:
        return False
    if other.sender is None:
        is_named = bool(correction.speaker) and affirms(other.text, correction.speaker or "")
        return not (is_own and correction.scope.is_group) or is_named
    return correction.same_person(other) or not (is_own or is_personal(meaning(other.text)))

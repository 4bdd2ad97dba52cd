"""Whether two stored facts may conflict or be merged, judged by person, project, source and day."""

import re
from datetime import timedelta

from engram.domain.fact_life import SPOKEN
from engram.domain.project import are_apart, holds_in
from engram.domain.record import Record
from engram.text.languages import regex
from engram.understanding.conflicts.verdict import is_personal
from engram.understanding.corrections.swaps import meaning

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Mm]e)\b")
_RELATIVE_DAY = regex(r"\b<conflicts.relative_day>\b", re.I)


def can_conflict(old: Record, new: Record) -> bool:
    same_message = old.source_kind == new.source_kind == "conversation" and set(old.evidence) & set(
        new.evidence
    )
    # The "tomorrow" of last month is another day.
    expired = _RELATIVE_DAY.search(old.text) and new.said_at - old.said_at > timedelta(days=1)
    same_project = not are_apart(old.project, new.project) or old.type == new.type == "profile"
    # A week in Lisbon does not dispute a home in Berlin, nor a last day at work the days after it.
    lasts_alike = (old.expires_on is None) == (new.expires_on is None)
    return same_project and lasts_alike and not same_message and not expired and _about_one_person(old, new)


def merge_order(old: Record, new: Record) -> tuple[Record, Record] | None:
    """Of two facts that say the same, the one to keep and the one that strengthens it.

    None when both must stay: a file's line follows its file, an import can be undone, history is kept.
    """
    kept, repeat = (new, old) if (old.origin, new.origin) == ("agent", "user") else (old, new)
    echo = (kept.origin, repeat.origin) == ("user", "agent")
    mergeable = (
        kept.source_kind in SPOKEN
        and repeat.source_kind in SPOKEN
        and kept.record == repeat.record
        and holds_in(kept.project, repeat.project)
        and (kept.happened_on, kept.expires_on) == (repeat.happened_on, repeat.expires_on)
        and (_about_one_person(old, new) if echo else kept.same_person(repeat))
        and repeat.type != "correction"
        and not repeat.supersedes
    )
    return (kept, repeat) if mergeable else None


def _about_one_person(one: Record, other: Record) -> bool:
    if not (is_personal(meaning(one.text)) or is_personal(meaning(other.text))):
        return True
    if one.sender and other.sender:
        return one.same_person(other)
    return _person(one) == _person(other) and (one.speaker == other.speaker or _person(one) is not None)


def _person(fact: Record) -> str | None:
    """Whom the fact is about. Without a sender, that is a private scope's user, or the agent itself."""
    if fact.sender or fact.scope.user is None:
        return fact.sender
    return None if fact.origin == "agent" and _FIRST_PERSON.search(fact.text) else fact.scope.user

"""Giving a new fact its day and its last day, whichever extractor worded it."""

from datetime import tzinfo

from engram.domain.fact_life import SPOKEN
from engram.domain.record import ENDING, REFLECTION, Record
from engram.text.languages import phrase
from engram.text.validity import When, when

_SEVERAL = phrase(r"[,;.] | (?:<words.and>|<words.but>) ")
_NEVER_DATED = ("profile", "error", "insight", "session_summary")
_OUTLAST_THEIR_DAY = ("decision", "preference")
"""A decision to switch next week stands after next week."""


def set_days(fact: Record, zone: tzinfo) -> None:
    """Fills in `happened_on` and `expires_on` from the text, unless they are set already."""
    is_own = fact.source_kind in SPOKEN and fact.origin != "external" and REFLECTION not in fact.tags
    if not is_own or fact.type in _NEVER_DATED:
        return
    said_on, found = fact.said_at.astimezone(zone).date(), _read(fact, zone)
    if not any(found) and fact.happened_on and fact.happened_on > said_on:
        found = When(fact.happened_on, fact.happened_on)
    is_state = found.last_day and not found.day
    if (is_state and fact.happened_on == found.last_day) or ENDING in fact.tags:
        fact.happened_on = None if fact.happened_on and fact.happened_on >= said_on else fact.happened_on
    else:
        fact.happened_on = fact.happened_on or found.day
    may_expire = is_state or fact.type not in _OUTLAST_THEIR_DAY
    if found.last_day and may_expire and not (fact.expires_on or fact.pinned or ENDING in fact.tags):
        fact.expires_on = max(found.last_day, fact.happened_on or found.last_day)


def _read(fact: Record, zone: tzinfo) -> When:
    if fact.type == "correction":  # Its text may quote the wrong day.
        return when(fact.quote or fact.text, fact.said_at, zone)
    found = when(fact.text, fact.said_at, zone)
    # A model may leave the time out. A quote of several statements does not say whose time it is.
    if not found.last_day and fact.quote and fact.quote != fact.text and not _SEVERAL.search(fact.quote):
        return max(found, when(fact.quote, fact.said_at, zone), key=lambda each: sum(map(bool, each)))
    return found

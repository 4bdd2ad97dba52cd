"""The time that a plan has once it has moved."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from engram.domain.record import Record
from engram.text.dates import COUNTS, UNIT_DAYS, plain
from engram.text.languages import phrase
from engram.text.validity import When, when
from engram.understanding.changes.naming import TIME, Name, name_of, times_in
from engram.understanding.changes.reading import Change

_SHIFT = phrase(r"(?P<count>\d{1,2}|<words.numbers>|<dates.counts>) ?(?P<unit><dates.units>)")
_EARLIER = phrase(r"\b<changes.earlier>\b")
_FROM_TODAY = phrase(r"\b(?:<dates.months>|<changes.once>|<changes.from_today>|\d{4}-)")
_LEEWAY = timedelta(4)


def new_time(change: Change, old: Record, said: Record, zone: tzinfo) -> When:
    """Nothing, unless `old` is a plan or a passing state and the new day can be told."""
    if not old.expires_on:
        return When()
    new, today = plain(change.new), said.said_at.astimezone(zone).date()
    if shift := _SHIFT.fullmatch(new):
        days = int(COUNTS.get(shift["count"], shift["count"])) * UNIT_DAYS[shift["unit"]]
        by = timedelta(-days if _EARLIER.search(change.words) else days)
        return When(old.happened_on and old.happened_on + by, old.expires_on + by)
    if not TIME.search(new):  # Only its hour or its place is new.
        return When(old.happened_on, old.expires_on) if old.expires_on >= today else When()
    # "Moved to Sunday", of something three weeks ahead, means the Sunday beside it.
    is_beside = old.happened_on and not _FROM_TODAY.search(new)
    anchor = max(today, (old.happened_on or date.max) - _LEEWAY) if is_beside else today
    found = when(f"will be {new}", datetime.combine(anchor, time(), UTC), UTC, one_off=True)
    return found if old.happened_on else When(None, found.last_day)


def repeats_old_time(message: str, name: Name, old: Record, change: Change) -> bool:
    """Whether a message names the thing together with a day or hour that it no longer has."""
    outdated = times_in(old.text) - times_in(change.new)
    return bool(name.own) and name.own <= name_of(message).own and bool(outdated & times_in(message))

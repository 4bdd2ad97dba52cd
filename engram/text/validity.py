"""When a statement holds: the day of a plan or an event, and the last day of what passes."""

from datetime import date, datetime, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

from engram.text.dates import COUNTS, ONE_OFF, RECURRING, UNIT_DAYS, Mention, mentions, plain, tense
from engram.text.languages import regex

_UNTIL = regex(r"\b<validity.until> (?:<validity.end_of> )?")
_NOT_UNTIL = regex(r"\b<validity.not_until>\b")
_TO = regex(r" ?(?:[-–]|<validity.to>|<validity.until>) ?(?:the )?")
_FROM_THEN_ON = regex(r"\b<validity.from_then_on>\b")
_LASTING = regex(r"\b<validity.lasting>\b")
_PASSING = regex(r"\b<validity.passing>\b")
_SO_FAR = regex(r"\b<validity.so_far>\b")
_DURATION = regex(
    r"\b(?:<validity.for>|(?P<from_now><validity.for_the_next>)) "
    r"(?:(?P<count>\d{1,3}|<words.numbers>|<dates.counts>) ?)?"
    r"(?P<more><validity.more> )?(?P<unit><dates.units>)\b"
)
_LONGEST_CHARS = 600


class When(NamedTuple):
    day: date | None = None
    """Of an event or a plan. A state that has begun has none."""
    last_day: date | None = None
    """Of a plan or a passing state."""


def when(text: str, said_at: datetime, zone: tzinfo, *, one_off: bool = False) -> When:
    """Counted from the speaker's own calendar. In doubt there is no last day, so that nothing is lost.

    `one_off` says that the text is about one coming occasion, where its words may not show it.
    """
    today, words = said_at.astimezone(zone).date(), plain(text[:_LONGEST_CHARS])
    found = _read(words, today, one_off or bool(ONE_OFF.search(words)))
    is_one_statement = len(text) <= _LONGEST_CHARS and not _LASTING.search(words)
    return found if is_one_statement else When(found.day)


def _read(words: str, today: date, one_off: bool) -> When:
    is_passing = one_off or bool(_PASSING.search(words))
    named = mentions(words, today, one_off=one_off)
    if is_passing and (day_range := _from_to(words, mentions(words, today, one_off=True), today)):
        return _ahead(*day_range, today)
    if last := _until(words, today):
        first = min((each.first for each in named if each.last < last), default=today)
        return _ahead(first, last, today)
    if days := _duration(words, is_passing):
        first = named[0].first if len(named) == 1 else today
        return _ahead(first, first + timedelta(days), today)
    if len({(each.first, each.last) for each in named}) == 1:
        return _one_time(words, named[0], today, one_off)
    is_all_ahead = all(each.first >= today and tense(words, each.start) >= 0 for each in named)
    if named and is_all_ahead and one_off and not _FROM_THEN_ON.search(words):
        return When(min(each.first for each in named), max(each.last for each in named))
    return When()


def _ahead(first: date, last: date, today: date) -> When:
    return When(first if first > today else None, last)


def _one_time(words: str, named: Mention, today: date, one_off: bool) -> When:
    direction = tense(words, named.start)
    is_day = named.first == named.last
    undated = When(named.day)
    if named.last < today or _FROM_THEN_ON.search(words) or (RECURRING.search(words) and not is_day):
        return undated
    if named.first > today:
        is_plan = is_day or (direction >= 0 and (one_off or _PASSING.search(words)))
        return When(named.first, named.last) if is_plan else undated
    if direction < 0 or _SO_FAR.search(words):
        return undated
    if _PASSING.search(words):
        return When(None, named.last)
    return When(today, named.last) if one_off else undated


def _from_to(words: str, named: list[Mention], today: date) -> tuple[date, date] | None:
    for first, last in pairwise(named):
        if _TO.fullmatch(words, first.end, last.start) and tense(words, first.start) >= 0:
            # Each weekday was counted from today: on a Wednesday, "Monday to Friday" has begun.
            end = last.last
            return (first.first if first.first <= end else today, end) if end >= today else None
    return None


def _until(words: str, today: date) -> date | None:
    if _NOT_UNTIL.search(words):
        return None
    for match in _UNTIL.finditer(words):
        # Read alone, since the tense and the "every" of the rest are not about the end.
        rest = f"will {match[0]}{words[match.end() :]}"
        ends = [each for each in mentions(rest, today, one_off=True) if each.start <= len(f"will {match[0]}")]
        if ends and tense(words, match.start()) >= 0:
            return ends[0].last
    return None


def _duration(words: str, is_passing: bool) -> int | None:
    """ "Logs are kept for 30 days" has no end, and "I have been here for a week" looks back."""
    for match in _DURATION.finditer(words):
        is_ahead = match["from_now"] or match["more"] or (is_passing and match["count"])
        looks_back = tense(words, match.start()) < 0 or _SO_FAR.search(words)
        if is_ahead and not looks_back and not RECURRING.search(words):
            return int(COUNTS.get(match["count"], match["count"] or 1)) * UNIT_DAYS[match["unit"]]
    return None

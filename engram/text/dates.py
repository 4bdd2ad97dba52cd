"""The day that a statement is about. Vague times stay undated."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo

from engram.text.languages import forms, meanings, numbered, regex

MONTHS = numbered("dates.months", 1)
WEEKDAYS = numbered("dates.weekdays", 0)
COUNTS: dict[str, int] = numbered("words.numbers", 0) | meanings("dates.counts")
UNIT_DAYS: dict[str, int] = meanings("dates.units")
NAMED_DAYS: dict[str, int] = meanings("dates.named_days")
DATE_PARTS = {
    "day": r"(?P<day>\d{1,2})<dates.ordinal>?",
    "month": "(?P<month><dates.months>)",
    "year": r"(?P<year>(?:19|20)\d\d)",
}
"""What `<day>`, `<month>` and `<year>` stand for in a language's forms."""

_CALENDAR = [
    re.compile(r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)"),
    *map(re.compile, forms("dates.calendar", **DATE_PARTS)),
]
_RANGES = [re.compile(form) for form in forms("dates.ranges", **DATE_PARTS)]
_NAMED_DAY = regex(r"\b(?:<dates.not_a_day>|(?P<name><dates.named_days>))\b")
_COUNTED = regex(
    r"\b(?:(?:(?P<ago><dates.ago_before>)|(?P<ahead><dates.ahead_before>)"
    r"|(?P<if_future><dates.ahead_in_future_tense>)) )?"
    r"(?P<count>\d{1,3}|<words.numbers>|<dates.counts>) ?(?P<unit><dates.short_units>)\b"
    r"(?: (?:(?P<ago_after><dates.ago_after>)|(?P<ahead_after><dates.ahead_after>))\b)?"
)
_WEEKDAY = regex(
    r"\b(?:(?P<before><dates.before_weekday>) )?(?P<name><dates.weekdays>)\b"
    r"(?: (?P<after><dates.after_weekday>)\b)?"
)
_WHICH_WEEKDAY = meanings("dates.before_weekday") | meanings("dates.after_weekday")
_RECURRING = regex(r"\b<dates.recurring>\b")
_VAGUE = regex(r"\b(?:<dates.roughly> (?:\w+ )?<dates.short_units>|<dates.vague>)\b")
_PAST, _FUTURE = regex(r"\b<dates.past_tense>\b"), regex(r"\b<dates.future_tense>\b")
_LAST_WEEK, _NEXT_WEEK = regex("<dates.last_week>"), regex("<dates.next_week>")
_LAST_YEAR, _NEXT_YEAR = regex("<dates.last_year>"), regex("<dates.next_year>")


def happened_on(text: str, said_at: datetime, zone: tzinfo) -> date | None:
    """The one day that `text` names, counted from the speaker's own calendar. None if it names several."""
    today = said_at.astimezone(zone).date()
    words = " ".join(text.lower().replace("’", "'").split())
    if any(form.search(words) for form in _RANGES):
        return None
    days = set(_calendar_days(words, today))
    if not days and not _VAGUE.search(words):
        days = set(_weekdays(words, today)) or set(_relative_days(words, today))
    return days.pop() if len(days) == 1 else None


def _direction(words: str) -> int:
    """-1 for the past, 1 for the future, 0 where the tense does not show it."""
    return bool(_FUTURE.search(words)) - bool(_PAST.search(words))


def _calendar_days(words: str, today: date) -> Iterator[date]:
    direction, recurring = _direction(words), _RECURRING.search(words)
    shift = -1 if _LAST_YEAR.search(words) else int(bool(_NEXT_YEAR.search(words)))
    for match in (match for pattern in _CALENDAR for match in pattern.finditer(words)):
        if match["year"] or shift:
            years = [int(match["year"] or today.year + shift)]
        elif recurring:
            continue
        else:
            years = [today.year - 1, today.year, today.year + 1]
        month = MONTHS.get(match["month"]) or int(match["month"])
        days = [day for year in years if (day := _valid(year, month, int(match["day"])))]
        in_tense = [day for day in days if (day - today).days * direction >= 0]
        if days:
            yield min(in_tense or days, key=lambda day: abs(day - today))


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _relative_days(words: str, today: date) -> Iterator[date]:
    for match in _NAMED_DAY.finditer(words):
        if match["name"]:
            yield today + timedelta(NAMED_DAYS[match["name"]])
    future = _direction(words) > 0
    for match in _COUNTED.finditer(words):
        days = int(COUNTS.get(match["count"], match["count"])) * UNIT_DAYS[match["unit"]]
        if match["ago"] or match["ago_after"]:
            yield today - timedelta(days)
        elif match["ahead"] or match["ahead_after"] or (match["if_future"] and future):
            yield today + timedelta(days)


def _weekdays(words: str, today: date) -> Iterator[date]:
    if _RECURRING.search(words):
        return
    tense = _direction(words)
    weeks = bool(_NEXT_WEEK.search(words)) - bool(_LAST_WEEK.search(words))
    for match in _WEEKDAY.finditer(words):
        ahead = WEEKDAYS[match["name"]] - today.weekday()
        marker = _WHICH_WEEKDAY.get(match["after"] or match["before"])
        if weeks:
            yield today + timedelta(ahead + 7 * weeks)
        elif marker == "last":
            yield today - timedelta(-ahead % 7 or 7)
        elif marker == "next":
            yield today + timedelta(ahead % 7 or 7)
        elif marker and tense < 0:
            yield today - timedelta(-ahead % 7)
        # "Standup is on Monday" may well mean every Monday; "this Monday" cannot.
        elif marker == "this":
            yield today + timedelta(ahead % 7)

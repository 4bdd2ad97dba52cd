"""The period that a question names: "last March", "two weeks ago"."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from engram.text.dates import COUNTS, DATE_PARTS, MONTHS, NAMED_DAYS, UNIT_DAYS, WEEKDAYS
from engram.text.languages import expand, forms, meanings


class Period(NamedTuple):
    first: date
    last: date
    words: str
    """How the question put it."""

    def bounds(self, zone: tzinfo) -> tuple[datetime, datetime]:
        return datetime.combine(self.first, time.min, zone), datetime.combine(self.last, time.max, zone)


_Days = tuple[date, date]
_COUNTS = COUNTS | meanings("periods.counts")
_PARTS = DATE_PARTS | {
    "count": r"(?P<count>\d{1,2}|<words.numbers>|<dates.counts>|<periods.counts>)",
    "unit": "(?P<unit><dates.units>)",
    "weekday": "(?:(?P<weekend><periods.weekend>)|(?P<name><dates.weekdays>))",
}
_SATURDAY = 5


def _calendar(found: dict[str, str], today: date) -> _Days:
    month = MONTHS.get(found["month"]) or int(found["month"])
    day = int(found.get("day", 1))
    # Memories are of the past, so a date without a year is the latest such date.
    ahead = (month, day) > (today.month, today.day) or ("last" in found and month == today.month)
    first = date(int(found.get("year", today.year - ahead)), month, day)
    return first, first if "day" in found else first.replace(day=monthrange(first.year, month)[1])


def _year(found: dict[str, str], today: date) -> _Days:
    return date(int(found["year"]), 1, 1), date(int(found["year"]), 12, 31)


def _span(found: dict[str, str]) -> int:
    return int(_COUNTS.get(found["count"], found["count"])) * UNIT_DAYS[found["unit"]]


def _ago(found: dict[str, str], today: date) -> _Days:
    slack = timedelta(UNIT_DAYS[found["unit"]] // 2)
    middle = today - timedelta(_span(found))
    return middle - slack, middle + slack


def _recent(found: dict[str, str], today: date) -> _Days:
    return today - timedelta(_span({"count": "1"} | found)), today


def _this_or_last(found: dict[str, str], today: date) -> _Days:
    def start(day: date) -> date:
        monday = day - timedelta(day.weekday())
        return {1: day, 7: monday, 30: day.replace(day=1), 365: day.replace(month=1, day=1)}[unit]

    unit = UNIT_DAYS[found["unit"]]
    last = start(today) - timedelta(1) if "last" in found else today
    return start(last), last


def _weekday(found: dict[str, str], today: date) -> _Days:
    weekday = _SATURDAY if "weekend" in found else WEEKDAYS[found["name"]]
    day = today - timedelta((today.weekday() - weekday) % 7 or 7)
    return day, day + timedelta("weekend" in found)


def _named_day(found: dict[str, str], today: date) -> _Days:
    day = today + timedelta(NAMED_DAYS[found["name"]])
    return day, day


_FORMS: list[tuple[list[str], Callable[[dict[str, str], date], _Days]]] = [
    ([rf"{_PARTS['year']}-(?P<month>\d\d)-(?P<day>\d\d)"], _calendar),
    ([rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_PARTS['year']}"], _calendar),
    (forms("periods.day", **_PARTS), _calendar),
    (forms("periods.month", **_PARTS), _calendar),
    (forms("periods.year", **_PARTS), _year),
    (forms("periods.ago", **_PARTS), _ago),
    (forms("periods.recent", **_PARTS), _recent),
    (forms("periods.this_or_last", **_PARTS), _this_or_last),
    (forms("periods.weekday", **_PARTS), _weekday),
    ([expand("(?P<name><periods.named_days>)")], _named_day),
]
_PATTERNS = [(re.compile(rf"\b(?:{form})\b"), resolve) for written, resolve in _FORMS for form in written]


def named_period(question: str, today: date) -> Period | None:
    """The most exact one, if the question names several."""
    lowered = question.lower()
    for pattern, resolve in _PATTERNS:
        if match := pattern.search(lowered):
            try:
                days = resolve({name: value for name, value in match.groupdict().items() if value}, today)
            except ValueError:  # 31 February
                continue
            return Period(*days, match[0])
    return None

"""The stretch of time that a question names, in English and Indonesian: "last March", "two weeks ago"."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from engram.text.dates import MONTHS, WEEKDAYS


class Period(NamedTuple):
    first: date
    last: date
    words: str
    """How the question put it."""

    def bounds(self, zone: tzinfo) -> tuple[datetime, datetime]:
        return datetime.combine(self.first, time.min, zone), datetime.combine(self.last, time.max, zone)


_Days = tuple[date, date]
_NUMBER_NAMES = (
    "a/an/one/se/satu,two/a couple of/dua,three/a few/tiga,four/empat,five/lima,six/enam,seven/tujuh,"
    "eight/delapan,nine/sembilan,ten/sepuluh,eleven,twelve"
)
_NUMBERS = {name: n for n, names in enumerate(_NUMBER_NAMES.split(","), 1) for name in names.split("/")}
_UNIT_DAYS = {
    "day": 1,
    "hari": 1,
    "week": 7,
    "minggu": 7,
    "month": 30,
    "bulan": 30,
    "year": 365,
    "tahun": 365,
}
_NAMED_DAYS = {"today": 0, "this morning": 0, "hari ini": 0, "yesterday": 1, "last night": 1, "kemarin": 1}

_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,2}}|{'|'.join(_NUMBERS)}) ?"
_UNIT = f"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"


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
    return (_NUMBERS.get(found["count"]) or int(found["count"])) * _UNIT_DAYS[found["unit"]]


def _ago(found: dict[str, str], today: date) -> _Days:
    slack = timedelta(_UNIT_DAYS[found["unit"]] // 2)
    middle = today - timedelta(_span(found))
    return middle - slack, middle + slack


def _recent(found: dict[str, str], today: date) -> _Days:
    return today - timedelta(_span({"count": "1"} | found)), today


def _this_or_last(found: dict[str, str], today: date) -> _Days:
    def start(day: date) -> date:
        monday = day - timedelta(day.weekday())
        return {1: day, 7: monday, 30: day.replace(day=1), 365: day.replace(month=1, day=1)}[unit]

    unit = _UNIT_DAYS[found["unit"]]
    last = start(today) - timedelta(1) if "last" in found else today
    return start(last), last


def _weekday(found: dict[str, str], today: date) -> _Days:
    day = today - timedelta((today.weekday() - WEEKDAYS.get(found["name"], 5)) % 7 or 7)
    return day, day + timedelta(found["name"] == "weekend")


def _named_day(found: dict[str, str], today: date) -> _Days:
    day = today - timedelta(_NAMED_DAYS[found["name"]])
    return day, day


_FORMS: list[tuple[str, Callable[[dict[str, str], date], _Days]]] = [
    (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    # Alone, "May", "March" and "Jan" are more often a verb or a name.
    (
        rf"(?:(?P<last>last)|in|during|this|early|late|mid|(?:end|start|month) of|bulan)[ -]{_MONTH}",
        _calendar,
    ),
    (rf"(?:in|during|of|tahun|summer|winter|spring|autumn|fall) {_YEAR}", _year),
    (rf"{_COUNT}{_UNIT} (?:ago|(?:yang |yg )?lalu)", _ago),
    (rf"(?:past|the last) (?:{_COUNT})?{_UNIT}", _recent),
    (rf"(?:(?P<last>last)|this) {_UNIT}", _this_or_last),
    (rf"{_UNIT} (?:(?P<last>lalu|kemarin)|ini)", _this_or_last),
    (rf"(?:last|on|hari) (?P<name>weekend|{'|'.join(WEEKDAYS)})", _weekday),
    (rf"(?P<name>{'|'.join(_NAMED_DAYS)})", _named_day),
]
_PATTERNS = [(re.compile(rf"\b{pattern}\b"), resolve) for pattern, resolve in _FORMS]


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

"""The days that a statement names. Vague times stay undated."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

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
_RANGES = [
    re.compile(form)
    for form in forms("dates.ranges", last=r"(?P<last>\d{1,2})<dates.ordinal>?", **DATE_PARTS)
]
_DAY_OF_MONTH = [re.compile(form) for form in forms("dates.day_of_month", **DATE_PARTS)]
_WHOLE_MONTH = [re.compile(form) for form in forms("dates.whole_month", **DATE_PARTS)]
_NAMED_DAY = regex(r"\b(?:<dates.not_a_day>|(?P<name><dates.named_days>))\b")
_NAMED_RANGE = regex(r"\b<dates.named_ranges>\b")
_NAMED_RANGES: dict[str, tuple[str, int]] = meanings("dates.named_ranges")
_PAST_WEEKEND = regex(
    r"\b(?:(?P<second><dates.weekend_before_last>)|(?P<last><dates.last_weekend>)|<dates.that_weekend>)\b"
)
_NOT_THAT_WEEKEND = regex(r"\b(?:<dates.not_that_weekend>|<dates.recurring>)\b")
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
_SHORT_WEEKDAY = regex(
    r"\b(?P<lead><dates.before_short_weekday> )?(?P<name><dates.short_weekdays>)\b(?![-/'])"
)
_IN_FULL: dict[str, str] = meanings("dates.short_weekdays")
_ALSO_A_WORD = regex("<dates.also_words>")
_WHICH_WEEKDAY = meanings("dates.before_weekday") | meanings("dates.after_weekday")
RECURRING = regex(r"\b<dates.recurring>\b")
ONE_OFF = regex(r"\b<dates.one_off>\b")
_VAGUE = regex(r"\b(?:<dates.roughly> (?:\w+ )?<dates.short_units>|<dates.vague>)\b")
_PAST, _FUTURE = regex(r"\b<dates.past_tense>\b"), regex(r"\b<dates.future_tense>\b")
_NOT_PAST = regex(r"\b<dates.not_past>\b")
_SINCE = regex(r"\b<dates.since> $")
_ARRANGED = regex(r"\b<dates.arranged> $")
_SET_ASIDE = regex(r"\b<dates.set_aside> $")
_CLAUSE_END = regex(r"[,;.!?] | (?:<words.and>|<words.but>|-) ")
_LAST_WEEK, _NEXT_WEEK = regex("<dates.last_week>"), regex("<dates.next_week>")
_LAST_YEAR, _NEXT_YEAR = regex("<dates.last_year>"), regex("<dates.next_year>")
_JUST_PAST = timedelta(21)
"""A day this recent is meant even in the present tense: nobody announces what is 49 weeks ahead."""
_SATURDAY = 5
_DAY_NUMBER = r"\b[0-3]?\d(?:st|nd|rd|th)?\b"
_DAY_AFTER = re.compile(rf"\.? {_DAY_NUMBER}")
_DAY_BEFORE = re.compile(rf"{_DAY_NUMBER} (?:of |de )?$")


class Mention(NamedTuple):
    """Words that name a day or a range of days."""

    start: int
    end: int
    first: date
    last: date
    is_past_weekend: bool = False

    @property
    def day(self) -> date | None:
        """Its one day. A weekend that lies behind goes by its Saturday."""
        return self.first if self.first == self.last or self.is_past_weekend else None


def happened_on(text: str, said_at: datetime, zone: tzinfo) -> date | None:
    """The one day that `text` names, counted from the speaker's own calendar. None if it names several."""
    days = {each.day for each in mentions(plain(text), said_at.astimezone(zone).date())}
    return days.pop() if len(days) == 1 else None


def plain(text: str) -> str:
    """As `mentions` takes it: in lower case, with single spaces and the weekdays in full."""

    def in_full(match: re.Match[str]) -> str:
        is_other_word = not match["lead"] and _ALSO_A_WORD.fullmatch(match["name"])
        return match[0] if is_other_word else (match["lead"] or "") + _IN_FULL[match["name"]]

    return _SHORT_WEEKDAY.sub(in_full, " ".join(text.lower().replace("’", "'").split()))


def mentions(words: str, today: date, *, one_off: bool = False) -> list[Mention]:
    """In order. A rougher mention beside an exact one is left out: "next week, on the 5th of May".

    `one_off` says that the words are about one coming occasion, where they may not show it.
    """
    one_off = one_off or bool(ONE_OFF.search(words))
    found: list[Mention] = []
    kinds = (_ranges, _calendar_days, _days_of_month, _weekdays, _relative_days, _weekends, _named_ranges)
    for kind in kinds:
        for new in kind(words, today, one_off):
            if all(new.end <= old.start or old.end <= new.start for old in found):
                found.append(new)
    kept: list[Mention] = []
    for new in found:
        is_set_aside = _SET_ASIDE.search(words, max(0, new.start - 60), new.start)
        if not is_set_aside and not any(_adds_nothing(new, old) for old in kept):
            kept.append(new)
    return sorted(kept)


def _adds_nothing(rough: Mention, exact: Mention) -> bool:
    is_beside = min(abs(exact.start - rough.end), abs(rough.start - exact.end)) <= len(", ")
    return is_beside or rough.first <= exact.first <= exact.last <= rough.last


def tense(words: str, at: int) -> int:
    """-1 for the past, 1 for what is or will be, 0 where it does not show. The clause at `at` decides."""
    if _SINCE.search(words, max(0, at - 20), at):
        return -1
    start = max((match.end() for match in _CLAUSE_END.finditer(words, 0, at)), default=0)
    end = _CLAUSE_END.search(words, at)
    if _ARRANGED.search(words, start, at):  # The past tense of "moved to" is that of arranging it.
        return 1
    for some in (words[start : end.start() if end else None], words):
        is_ahead, is_past = bool(_FUTURE.search(some)), bool(_PAST.search(_NOT_PAST.sub("", some)))
        if is_ahead or is_past:
            return is_ahead - is_past
    return 0


def _in_tense(days: list[date], today: date, direction: int) -> list[date]:
    """The likeliest of `days`, if there are any."""
    fitting = [day for day in days if (day - today + _JUST_PAST * (direction > 0)).days * direction >= 0]
    return sorted(fitting or days, key=lambda day: abs(day - today))[:1]


def _dated(match: re.Match[str], today: date) -> list[date]:
    words, year = match.string, match.groupdict().get("year")
    shift = -1 if _LAST_YEAR.search(words) else int(bool(_NEXT_YEAR.search(words)))
    if year or shift:
        years = [int(year or today.year + shift)]
    else:
        years = [] if RECURRING.search(words) else [today.year - 1, today.year, today.year + 1]
    month = MONTHS.get(match["month"]) or int(match["month"])
    days = [day for year in years if (day := _valid(year, month, int(match["day"])))]
    return _in_tense(days, today, tense(words, match.start()))


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _ranges(words: str, today: date, _: bool) -> Iterator[Mention]:
    for match in (match for pattern in _RANGES for match in pattern.finditer(words)):
        for first in _dated(match, today):
            if (last := _valid(first.year, first.month, int(match["last"]))) and last > first:
                yield Mention(*match.span(), first, last)


def _calendar_days(words: str, today: date, _: bool) -> Iterator[Mention]:
    for match in (match for pattern in _CALENDAR for match in pattern.finditer(words)):
        yield from (Mention(*match.span(), day, day) for day in _dated(match, today))


def _month(today: date, ahead: int) -> tuple[date, date]:
    year, month = divmod(today.year * 12 + today.month - 1 + ahead, 12)
    return date(year, month + 1, 1), date(year, month + 1, monthrange(year, month + 1)[1])


def _days_of_month(words: str, today: date, one_off: bool) -> Iterator[Mention]:
    """Only of one occasion, since "payday is the 25th" means every month."""
    if not one_off or RECURRING.search(words):
        return
    named = [_NAMED_RANGES[match[0]] for match in _NAMED_RANGE.finditer(words)]
    ahead = [count for unit, count in named if unit == "month"]
    for match in (match for pattern in _DAY_OF_MONTH for match in pattern.finditer(words)):
        months = [_month(today, count)[0] for count in ahead or (-1, 0, 1)]
        days = [day for month in months if (day := _valid(month.year, month.month, int(match["day"])))]
        direction = tense(words, match.start()) or 1
        fitting = [day for day in days if ahead or (day - today).days * direction >= 0]
        yield from (Mention(*match.span(), day, day) for day in _in_tense(fitting, today, 0))


def _relative_days(words: str, today: date, _: bool) -> Iterator[Mention]:
    if _VAGUE.search(words):
        return
    ahead = [(match, NAMED_DAYS[match["name"]]) for match in _NAMED_DAY.finditer(words) if match["name"]]
    for match in _COUNTED.finditer(words):
        days = int(COUNTS.get(match["count"], match["count"])) * UNIT_DAYS[match["unit"]]
        if match["ago"] or match["ago_after"]:
            ahead.append((match, -days))
        elif (
            match["ahead"] or match["ahead_after"] or (match["if_future"] and tense(words, match.start()) > 0)
        ):
            ahead.append((match, days))
    for match, days in ahead:
        yield Mention(*match.span(), today + timedelta(days), today + timedelta(days))


def _weekdays(words: str, today: date, one_off: bool) -> Iterator[Mention]:
    if RECURRING.search(words) or _VAGUE.search(words):
        return
    weeks = bool(_NEXT_WEEK.search(words)) - bool(_LAST_WEEK.search(words))
    for match in _WEEKDAY.finditer(words):
        ahead = WEEKDAYS[match["name"]] - today.weekday()
        marker = _WHICH_WEEKDAY.get(match["after"] or match["before"])
        is_past = tense(words, match.start()) < 0
        if weeks:
            days = ahead + 7 * weeks
        elif marker == "last":
            days = -(-ahead % 7 or 7)
        elif marker and marker != "next" and is_past:
            days = -(-ahead % 7)
        elif marker == "this":
            days = ahead % 7
        # "Standup is on Monday" may well mean every Monday; "this Monday" and "my flight" cannot.
        elif marker == "next" or (one_off and not is_past):
            days = ahead % 7 or 7
        else:
            continue
        yield Mention(*match.span(), today + timedelta(days), today + timedelta(days))


def _weekends(words: str, today: date, _: bool) -> Iterator[Mention]:
    """Those that lie behind. On a Sunday, "last weekend" is a week ago and "over the weekend" is not."""
    for match in _PAST_WEEKEND.finditer(words):
        if match["last"] or match["second"]:
            saturday = today - timedelta(today.weekday() + 2 + 7 * bool(match["second"]))
        elif tense(words, match.start()) < 0 and not _NOT_THAT_WEEKEND.search(words):
            saturday = today - timedelta((today.weekday() - _SATURDAY) % 7)
        else:
            continue
        yield Mention(*match.span(), saturday, saturday + timedelta(1), is_past_weekend=True)


def _named_ranges(words: str, today: date, _: bool) -> Iterator[Mention]:
    """Weeks, weekends and months that have not ended."""
    for match in _NAMED_RANGE.finditer(words):
        unit, ahead = _NAMED_RANGES[match[0]]
        monday = today + timedelta(7 * ahead - today.weekday())
        week = monday + timedelta(_SATURDAY * (unit == "weekend")), monday + timedelta(6)
        yield Mention(*match.span(), *(_month(today, ahead) if unit == "month" else week))
    for match in (match for pattern in _WHOLE_MONTH for match in pattern.finditer(words)):
        ahead = (MONTHS[match["month"]] - today.month) % 12
        if match["year"]:
            ahead = (int(match["year"]) - today.year) * 12 + MONTHS[match["month"]] - today.month
        if ahead >= 0 and not RECURRING.search(words):
            yield Mention(*match.span(), *_month(today, ahead))


def month_of_date(text: str, start: int, end: int) -> int | None:
    """The month that the word at this place names, if a day stands beside it: "jan 6", but not "ask Jan"."""
    month = MONTHS.get(text[start:end].lower())
    is_date = month and (_DAY_AFTER.match(text, end) or _DAY_BEFORE.search(text, max(0, start - 12), start))
    return month if is_date else None

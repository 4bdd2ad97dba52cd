"""The days that a model may give a fact. It is believed only where the speaker's words point to a time."""

from contextlib import suppress
from datetime import date, timedelta, tzinfo

from engram.text import grounding as support
from engram.text.dates import COUNTS, NAMED_DAYS, RECURRING, UNIT_DAYS, WEEKDAYS, happened_on, plain
from engram.text.languages import regex
from engram.text.validity import when
from engram.understanding.prompts.sources import Source

_TIME = regex(r"\b(?:<dates.months>|<dates.weekdays>|<dates.named_days>|<dates.units>|<checks.time>)\b")
_SPAN = regex(r"\b(?:(?P<count>\d{1,3}|<words.numbers>|<dates.counts>) ?)?(?P<unit><dates.units>)\b")
_NAMED = regex(r"\b(?:<dates.named_days>|<dates.weekdays>)\b")
_FURTHEST = timedelta(days=2 * 365)
_MONTH_DAYS, _YEAR_DAYS = 30, 365


class Days:
    def __init__(self, source: Source, zone: tzinfo) -> None:
        self._source, self._zone = source, zone
        self._today = source.line.said_at.astimezone(zone).date()
        self._words = plain(source.basis)
        is_unread = support.language(source.line.text) not in ("en", "id", None)
        self._points_to_a_time = is_unread or bool(_TIME.search(self._words))

    def day(self, claimed: str | None) -> date | None:
        """Our own reading comes first. Models like to date everything today."""
        for words in (self._source.quote, self._source.sentence):
            if day := happened_on(words, self._source.line.said_at, self._zone):
                return day
        day = self._plausible(claimed)
        return None if day == self._today else day

    def last_day(self, claimed: str | None) -> date | None:
        if not (day := self._plausible(claimed)) or day < self._today:
            return None
        return when(self._source.quote, self._source.line.said_at, self._zone).last_day or day

    def _plausible(self, claimed: str | None) -> date | None:
        with suppress(ValueError):
            day = date.fromisoformat(claimed or "")
            is_one_time = self._points_to_a_time and not RECURRING.search(plain(self._source.quote))
            if is_one_time and abs(day - self._today) <= _FURTHEST:
                return day
        return None

    def written(self, *days: date | None) -> str:
        """The dates that a model may have worked out from "next month" or "on Friday", and `days`."""
        today = self._today
        exact, rough = [day for day in days if day], [f"{today:%Y %B}"]
        for name in _NAMED.findall(self._words):
            ahead = (WEEKDAYS.get(name, 0) - today.weekday()) % 7
            steps = [NAMED_DAYS[name]] if name in NAMED_DAYS else [ahead - 7, ahead, ahead + 7]
            exact += [today + timedelta(step) for step in steps]
        for match in _SPAN.finditer(self._words):
            count, unit = int(COUNTS.get(match["count"], match["count"] or 1)), UNIT_DAYS[match["unit"]]
            for step in (-count, count):
                if unit < _MONTH_DAYS:
                    exact.append(today + timedelta(step * unit))
                else:
                    months = today.year * 12 + today.month - 1 + step * (12 if unit == _YEAR_DAYS else 1)
                    rough.append(f"{date(months // 12, months % 12 + 1, 1):%Y %B}")
        return ", ".join([*rough, *(f"{day:%Y-%m-%d %A}" for day in exact)])

"""Dates as exporters write them and spreadsheets rewrite them. One that could mean two days is refused."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import parser

_UNSET = {"", "0", "-", "null", "none", "n/a", "na", "nan", "#n/a"}
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}(?:([,.' \u00a0\u202f])\d{3})(?:\1\d{3})+(?:[.,]\d+)?")
_ROUNDED = re.compile(r"\d(?:[.,](\d+))?e\+?(\d\d?)", re.I)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
# dateutil reads `GMT+7` as POSIX does, seven hours west. Exporters and people mean east.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?([+-]\d[\d:]*)(?: \(.*\))?")
_SECONDS_FROM_1601 = 11_644_473_600
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_YEARS = range(1980, 2100)


class BadDate(ValueError):
    advice = "Write it as YYYY-MM-DD and ingest the file again."


class DateReader:
    """Reads one file's dates. A single 25/03/2024 among them tells how to read 01/02/2024."""

    def __init__(self, zone: tzinfo, dates: list[str]) -> None:
        self._zone = zone
        pairs = [(int(m[1]), int(m[3])) for date in dates if (m := _DAY_AND_MONTH.search(date[:80]))]
        orders = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
        self._day_first = orders.pop() if len(orders) == 1 else None

    def read(self, written: str) -> datetime | None:
        written = " ".join(written.split()).strip("'")
        if written.lower() in _UNSET:
            return None
        try:
            moment = self._parse(written[:80])
            moment = moment if moment.tzinfo else moment.replace(tzinfo=self._zone)
            moment = moment.astimezone(UTC).replace(microsecond=0)
        except BadDate:
            raise
        except (ValueError, ArithmeticError, OSError):
            raise BadDate(f"its date, {written[:40]!r}, cannot be read") from None
        if moment.year not in _YEARS:
            raise BadDate(f"its date, {written[:40]!r}, falls in the year {moment.year}")
        return moment

    def _parse(self, written: str) -> datetime:
        if grouped := _GROUPED.fullmatch(written):
            written = written.replace(grouped[1], "")
        if rounded := _ROUNDED.fullmatch(written):
            if len(rounded[1] or "") < 7:
                raise BadDate(f"a spreadsheet has rounded its date to {written}")
            return _from_number(float(written.replace(",", ".")))
        if _NUMBER.fullmatch(written) and not re.fullmatch(r"(?:19|20)\d{6}(?:\d{6})?", written):
            return _from_number(float(written.replace(",", ".")))
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            return self._from_words(_NAMED_OFFSET.sub(r"\1", _CJK_DATE.sub(r"\1-\2-\3 ", written)))

    def _from_words(self, written: str) -> datetime:
        day_first = self._is_day_first(written)
        # Whatever the text leaves out comes from the default, so two defaults show a partial date.
        one, other = (
            parser.parse(written, default=default.replace(tzinfo=None), dayfirst=day_first, tzinfos=_offset)
            for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
        )
        if one != other:
            raise BadDate(f"its date, {written!r}, lacks the day, month or year")
        return one

    def _is_day_first(self, written: str) -> bool:
        match = _DAY_AND_MONTH.search(written)
        if match is None:
            return False
        first, second = int(match[1]), int(match[3])
        if first == second or max(first, second) > 12:
            return first > 12
        if self._day_first is not None:
            return self._day_first
        if match[2] == ".":  # No country writes the month first with dots.
            return True
        raise BadDate(f"its date, {match[0]}, is ambiguous: the day or the month could be first")


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise BadDate(f"the time zone of its date, {name}, is ambiguous without an offset")
    return seconds


def _from_number(number: float) -> datetime:
    if 29_000 < number < 73_000:
        return (_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))).replace(tzinfo=None)
    if 1e16 < number < 2e16:
        return datetime.fromtimestamp(number / 1e6 - _SECONDS_FROM_1601, UTC)
    while number > 1e11:  # Milliseconds, microseconds or nanoseconds.
        number /= 1000
    return datetime.fromtimestamp(number, UTC)

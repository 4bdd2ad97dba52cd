"""The day that a statement is about, in English and Indonesian. Vague times stay undated."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo


def _numbered(names: str, start: int) -> dict[str, int]:
    return {name: number for number, group in enumerate(names.split(), start) for name in group.split("/")}


MONTHS = _numbered(
    "january/jan/januari february/feb/februari march/mar/maret april/apr may/mei june/jun/juni july/jul/juli "
    "august/aug/agustus september/sep/sept october/oct/oktober/okt november/nov december/dec/desember/des",
    1,
)
WEEKDAYS = _numbered(
    "monday/senin tuesday/selasa wednesday/rabu thursday/kamis friday/jumat saturday/sabtu sunday", 0
)
# Alone, "minggu" means "week".
_DAYS = WEEKDAYS | {"hari minggu": 6}
_COUNTS = _numbered(
    "one/a/satu/se two/dua three/tiga four/empat five/lima six/enam seven/tujuh eight/delapan nine/sembilan "
    "ten/sepuluh",
    1,
)
_OFFSETS = {
    **dict.fromkeys(["day before yesterday", "kemarin lusa"], -2),
    **dict.fromkeys(["day after tomorrow", "besok lusa", "lusa"], 2),
    **dict.fromkeys(["yesterday", "last night", "kemarin", "kemaren", "kmrn", "tadi malam", "semalam"], -1),
    **dict.fromkeys(["tomorrow", "tmrw", "besok", "bsk"], 1),
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
    **dict.fromkeys(["hari ini", "tadi pagi", "tadi siang", "tadi sore", "malam ini", "nanti malam"], 0),
}

_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_CALENDAR = [
    re.compile(r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)"),
    re.compile(rf"(?<![\w.:]){_DAY} (?:of )?{_MONTH}\b(?! (?:be|have|not|need)\b){_YEAR}"),
    re.compile(rf"\b{_MONTH}\.? (?:the )?{_DAY}\b(?![:.]\d){_YEAR}"),
]
_NAMED_DAY = re.compile(rf"\b(?:{'|'.join(_OFFSETS)})\b")
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_COUNTED = re.compile(
    rf"\b(?P<ahead>in )?{_COUNT} ?(?P<unit>days?|hari|weeks?|minggu)\b"
    r"(?: (?:(?P<back>ago|(?:yang |yg )?lalu)|(?P<more>lagi|from now))\b)?"
)
_WEEKDAY = re.compile(
    rf"\b(?:(?P<before>last|next|this|on) )?(?P<name>{'|'.join(_DAYS)})\b"
    r"(?: (?P<after>lalu|kemarin|depan|ini|besok)\b)?"
)
_RECURRING = re.compile(
    r"\b(?:every|each|always|usually|birthday|bday|anniversary|setiap|tiap|selalu|biasanya|ulang tahun"
    r"|ultah)\b"
)
_VAGUE = re.compile(
    r"\b(?:about|around|roughly|like|over|almost|nearly|sekitar|kira-kira) (?:\w+ )?(?:days?|weeks?|hari"
    r"|minggu)\b|\b(?:minggu|bulan|tahun) kemarin\b|\bkemarin-kemarin\b|\bbesok-besok\b"
    r"|\b(?:years?|months?|weeks?) ago (?:today|yesterday)\b"
)
_RANGE = re.compile(
    r"(?<![\d:.-])\d{1,2}(?:st|nd|rd|th)? ?(?:[-–]|to(?: the)?|and|sampai) ?\d{1,2}(?:st|nd|rd|th)? "
    rf"(?:of )?(?:{'|'.join(MONTHS)})\b|\b{_MONTH} \d{{1,2}}(?:st|nd|rd|th)? ?(?:[-–]"
    rf"|to) ?\d{{1,2}}(?![\d:.]\d)"
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|got|went|met|bought|sold|left|took|began|came|won|lost|ran|broke|saw|made|quit"
    r"|since|sudah|udah|telah|sejak|lalu|(?!need|feed|speed)[a-z]{2,}ed)\b"
)
_FUTURE = re.compile(
    r"\b(?:will|\w+'ll|gonna|going to|due|is|are|am|i'?m|we're|starts?|begins?|ends?|expires?|leaves?|opens?"
    r"|booked|scheduled|planned|postponed|deadline|until|akan|bakal|mau|nanti)\b"
)


def happened_on(text: str, said_at: datetime, zone: tzinfo) -> date | None:
    """The one day that `text` names, counted from the speaker's own calendar. None if it names several."""
    today = said_at.astimezone(zone).date()
    words = " ".join(text.lower().replace("’", "'").split())
    if _RANGE.search(words):
        return None
    days = set(_calendar_days(words, today))
    if not days and not _VAGUE.search(words):
        days = set(_weekdays(words, today)) or set(_relative_days(words, today))
    return days.pop() if len(days) == 1 else None


def _direction(words: str) -> int:
    """-1 for the past, 1 for the future, 0 where the tense does not tell."""
    return bool(_FUTURE.search(words)) - bool(_PAST.search(words))


def _calendar_days(words: str, today: date) -> Iterator[date]:
    direction, recurring = _direction(words), _RECURRING.search(words)
    shift = (
        -1
        if re.search("last year|tahun lalu", words)
        else int(bool(re.search("next year|tahun depan", words)))
    )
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
        yield today + timedelta(_OFFSETS[match[0]])
    future = _direction(words) > 0
    for match in _COUNTED.finditer(words):
        count = _COUNTS.get(match["count"]) or int(match["count"])
        days = count * (1 if match["unit"].startswith(("day", "hari")) else 7)
        if match["back"]:
            yield today - timedelta(days)
        elif match["more"] or (match["ahead"] and future):
            yield today + timedelta(days)


def _weekdays(words: str, today: date) -> Iterator[date]:
    if _RECURRING.search(words):
        return
    tense = _direction(words)
    weeks = bool(re.search("next week|minggu depan", words)) - bool(re.search("last week|minggu lalu", words))
    for match in _WEEKDAY.finditer(words):
        ahead = _DAYS[match["name"]] - today.weekday()
        marker = match["after"] or match["before"]
        if weeks:
            yield today + timedelta(ahead + 7 * weeks)
        elif marker in ("last", "lalu", "kemarin"):
            yield today - timedelta(-ahead % 7 or 7)
        elif marker in ("next", "depan", "besok"):
            yield today + timedelta(ahead % 7 or 7)
        elif marker and tense < 0:
            yield today - timedelta(-ahead % 7)
        # "Standup is on Monday" may well mean every Monday; "this Monday" cannot.
        elif marker in ("this", "ini"):
            yield today + timedelta(ahead % 7)

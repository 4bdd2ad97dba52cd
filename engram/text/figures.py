"""The numbers, months and weekdays of a text, whichever way they are written."""

import re
import unicodedata
from collections.abc import Iterator

from engram.text.dates import MONTHS, WEEKDAYS
from engram.text.languages import meanings, numbered, regex

Figure = frozenset[str]
"""The values that one expression may stand for: "3pm" is 3 or 15."""

_WORDS: dict[str, int] = numbered("words.numbers", 0) | meanings("checks.numbers")
_SCALES: dict[str, int] = meanings("checks.scales")
_IMPLIED: dict[str, list[int]] = meanings("checks.implied")
_IMPLYING = regex(r"\b<checks.implied>\b")
_ISO_DATE = re.compile(r"\b(\d{4})-(0\d|1[012])-(\d\d)(?!\d)")
_NUMBER = regex(
    r"(?:(?P<grouped>(?<![\d.,])\d{1,3}(?:[.,]\d{3})+(?!\d))|(?P<digits>\d+)"
    r"|\b(?P<word><words.numbers>|<checks.numbers>)\b(?:(?<=ty)[- ](?P<units><words.numbers>)\b)?)"
    r"(?::00)?(?P<pm>(?=(?::\d\d)? ?p\.?m\b))?(?: ?(?P<scale><checks.scales>)\b)?"
)
_SCALED_FRACTION = regex(r"(\d+)[.,](\d\d?) ?(<checks.scales>)\b")
_TWO_YEARS = re.compile(r"\b(20\d\d)[-–/](\d\d)\b")
_DAY_AND_MONTH = re.compile(r"\b(\d\d?)[/.](\d\d?)\b")
_LIST_NUMBER = re.compile(r"(?m)^\W*\d\d?[.)] ")
_WORD = re.compile(r"[^\W\d_]+")


def stated(claim: str) -> list[Figure]:
    """What a sentence commits itself to. "One" is too often no number, and "may" no month."""
    found = [figure for match, figure in _numbers(claim) if _WORDS.get(match["word"], 2) > 1]
    found += [frozenset({f"month {int(match[2])}"}) for match in _ISO_DATE.finditer(claim)]
    named = (calendar_value(word) for word in _WORD.findall(claim) if word[0].isupper())
    return found + [frozenset({value}) for value in named if value]


def given(source: str) -> set[str]:
    """Every value that a text can be taken to give."""
    source = _LIST_NUMBER.sub("", source)
    values = {value for _, figure in _numbers(source) for value in figure}
    values |= {str(number) for said in _IMPLYING.findall(source.lower()) for number in _IMPLIED[said]}
    numerals = (sign for sign in set(source) if sign.isnumeric() and not sign.isdigit())  # Such as 三.
    values |= {f"{unicodedata.numeric(sign):.0f}" for sign in numerals}
    values |= {f"month {int(match[2])}" for match in _ISO_DATE.finditer(source)}
    values |= {f"month {int(part)}" for pair in _DAY_AND_MONTH.findall(source) for part in pair}
    for word in set(_WORD.findall(source.lower())):
        whole = [day for day in WEEKDAYS if len(word) >= 3 and day.startswith(word)]
        values |= {value for name in (word, *whole) if (value := calendar_value(name))}
    return values


def calendar_value(word: str) -> str | None:
    word = word.lower()
    if word in MONTHS:
        return f"month {MONTHS[word]}"
    day = WEEKDAYS.get(word, WEEKDAYS.get(word.removesuffix("s")))
    return None if day is None else f"weekday {day}"


def _numbers(text: str) -> Iterator[tuple[re.Match[str], Figure]]:
    text = _ISO_DATE.sub(r"\1 \3", unicodedata.normalize("NFKC", text).casefold())
    text = _TWO_YEARS.sub(lambda m: m[1] if (int(m[1]) + 1) % 100 == int(m[2]) else m[0], text)
    text = _SCALED_FRACTION.sub(lambda m: f"{float(f'{m[1][-9:]}.{m[2]}') * _SCALES[m[3]]:.0f}", text)
    for match in _NUMBER.finditer(re.sub(r"\b([a-z])2([a-z])\b", r"\1\2", text)):
        digits = re.sub(r"\D", "", match["grouped"] or match["digits"] or "")[:40]
        number = int(digits) if digits else _WORDS[match["word"]] + _WORDS.get(match["units"], 0)
        scaled = number * _SCALES.get(match["scale"], 1)
        yield match, frozenset(map(str, (number, scaled, number + 12 * (match["pm"] is not None))))

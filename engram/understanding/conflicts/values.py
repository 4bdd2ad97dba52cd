"""Words that carry meaning, with numbers, times and known alternatives read as comparable values."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.tokens import Token

CALENDAR = frozenset({"year", "month", "ordinal", "weekday", "clock"})
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_SIZES: dict[str, dict[str, float]] = {
    "duration": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "minimum mins minute": 60,
        "h hr hour": 3_600,
        "day": 86_400,
        "week": 604_800,
        "month": 2_592_000,
        "year yr": 31_536_000,
    },
    "length": {"cm": 0.01, "m meter metre": 1, "km kilometer kilometre": 1_000, "mile": 1_609},
    "mass": {"g gram": 1, "mg": 0.001, "kg kilo kilogram": 1_000, "lb": 453.6},
    "bytes": {"kb": 1e3, "mb mib": 1e6, "gb gib": 1e9, "tb": 1e12},
    "share": {"% percent": 1},
    "number": {"k thousand ribu": 1e3, "million juta": 1e6, "hundred": 100, "dozen": 12},
}
_UNITS = {
    name: (kind, size)
    for kind, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
_CURRENCIES = lexicon.listed("$ € £ ¥ usd eur gbp dollar dollars euro euros rp")
_SHORT_MONTHS = {word[:3]: word for word, kind in lexicon.KIND_OF.items() if kind == "month"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_AS_NUMBER = {"once": "1", "twice": "2"}
_AS_FREQUENCY = {"annually": "yearly", "annual": "yearly", "nightly": "daily"}


@dataclass(frozen=True)
class Word:
    text: str
    key: str
    capital: bool = False
    kind: str | None = None
    """Set for a value. Values of one kind can be compared."""
    amount: float | None = None
    unit: float = 1

    def agrees_with(self, other: "Word") -> bool:
        if self.amount is not None and other.amount is not None and self.unit != other.unit:
            return math.isclose(self.amount, other.amount, rel_tol=0.03)
        shorter, longer = sorted((self.key, other.key), key=len)
        return shorter == longer or longer.startswith(f"{shorter}.")  # Version 3.12 is a version 3.


def read_words(tokens: list[Token]) -> list[Word]:
    texts = ["", *(token.text for token in tokens), "", ""]
    words: list[Word] = []
    consumed = False
    for index, token in enumerate(tokens, start=1):
        before, after = texts[index - 1], texts[index + 1]
        text = _AS_NUMBER.get(token.text, token.text)
        if consumed or text in _CURRENCIES:
            consumed = False
        elif date := re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)", text):
            month = list(_SHORT_MONTHS.values())[int(date[2]) - 1]
            parts = {"year": date[1], "month": month, "ordinal": str(int(date[3]))}
            words += [Word(key, key, kind=kind) for kind, key in parts.items()]
        elif re.fullmatch(r"v?-?\d[\d.,:/-]*", text):
            word, consumed = _number(text.removeprefix("v"), before, after)
            words.append(word)
        else:
            words.append(_word(token, before, after))
    return words


def _is_month(text: str) -> bool:
    return lexicon.KIND_OF.get(_SHORT_MONTHS.get(text, text)) == "month"


def _number(text: str, before: str, after: str) -> tuple[Word, bool]:
    """The value, and whether the word after it is part of it."""
    unit = _UNITS.get(after) or _UNITS.get(after.removesuffix("s"))
    clock = re.fullmatch(r"(\d\d?)(?:[:.](\d\d))?", text)
    marked = after in ("am", "pm", "o'clock")
    if clock and (marked or ":" in text or (before == "at" and not unit and int(clock[1]) <= 24)):
        minutes = int(clock[1]) % 12 * 60 + int(clock[2] or 0)  # "At 7" may be either half of the day.
        return Word(text, f"{minutes}min", kind="clock"), marked
    suffixed = after in ("st", "nd", "rd", "th")
    if suffixed or (text.isdigit() and len(text) <= 2 and (_is_month(before) or _is_month(after))):
        return Word(text, text, kind="ordinal"), suffixed
    dated = before in ("in", "since", "of", ",", "years", "ends", "until") or _is_month(before)
    if dated and re.fullmatch(r"(19|20)\d\d", text):
        return Word(text, text, kind="year"), False
    if not _NUMBER.fullmatch(text):
        return Word(text, text, kind="number"), False
    kind, size = unit or ("number", 1)
    key = f"{float(text) * size:.12g}" if unit else text
    return Word(text, key, kind=kind, amount=float(text) * size, unit=size), bool(unit)


def _word(token: Token, before: str, after: str) -> Word:
    text = _AS_FREQUENCY.get(token.text, token.text)
    beside_number = before[:1].isdigit() or after[:1].isdigit() or before in ("st", "nd", "rd", "th")
    if token.written == "Go" and before:
        text = "golang"
    if text in _ORDINALS and after in ("floor", "grade", "year", "of"):
        return Word(text, str(_ORDINALS.index(text) + 1), kind="ordinal")
    if text in ("noon", "midnight"):
        return Word(text, "0min", kind="clock")
    if beside_number:
        text = _SHORT_MONTHS.get(text, text)
    if lexicon.KIND_OF.get(text.removesuffix("s")) == "weekday":
        text = text.removesuffix("s")
    kind = lexicon.KIND_OF.get(text)
    if text == "may" and not (beside_number or before in lexicon.PREPOSITIONS):
        kind = None
    return Word(text, text if kind else lexicon.key_of(text), token.written[:1].isupper(), kind)


def is_part(a: Sequence[Word], b: Sequence[Word]) -> bool:
    """Whether either names a part of what the other names, as Brooklyn is of New York."""
    return any(
        lexicon.PART_OF.get(x.text) == y.text or lexicon.PART_OF.get(y.text) == x.text for x in a for y in b
    )

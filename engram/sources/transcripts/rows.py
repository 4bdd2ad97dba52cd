"""Loosely typed JSON rows, and the few things that every transcript reader takes from them."""

import json
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from engram.base import limits
from engram.base.errors import BadInput
from engram.sources.bookmarks.dates import BadDate, DateReader
from engram.text.decoding import load_json
from engram.text.wrappers import is_machine_text, strip_wrappers

Fields = dict[str, Any]
_TEXT_BLOCKS = ("text", "input_text", "output_text", "audio_transcription")
_TIME_FIELDS = (
    *("at", "timestamp", "created_at", "create_time", "createdAt"),
    *("updated_at", "update_time", "updatedAt"),
)


@dataclass(frozen=True)
class Row:
    place: str
    fields: Fields


def as_fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def as_name(value: object) -> str | None:
    """An id or a name, which hosts write as a string or a number."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    return str(value).strip()[: limits.NAME_CHARS // 2] or None


def parse_object(text: str | bytes) -> Fields | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def read_rows(text: str, problems: list[str]) -> list[Row]:
    """The objects of a JSON array, of a lone JSON object, or of JSON Lines."""
    try:
        value = load_json(text)
    except BadInput:
        # Lines of an indented document are not rows, even where one happens to parse.
        if not any(line.startswith("{") and parse_object(line) for line in text.split("\n", 20)[:20]):
            raise
        lines = enumerate(text.split("\n"), 1)
        return rows_of([(f"Line {n}", _line(line)) for n, line in lines if line.strip()], problems)
    items = value if isinstance(value, list) else [value]
    return rows_of([(f"Item {number}", item) for number, item in enumerate(items, 1)], problems)


def _line(line: str) -> object:
    try:
        return json.loads(line.strip().lstrip("\ufeff").removesuffix(","), strict=False)
    except (ValueError, RecursionError):
        return None


def rows_of(items: list[tuple[str, Any]], problems: list[str]) -> list[Row]:
    rows = []
    for place, item in items:
        if isinstance(item, dict):
            rows.append(Row(place, item))
        elif isinstance(item, list) and item and "role" in as_fields(item[0]):
            rows.append(Row(place, {"messages": item}))
        else:
            problems.append(f"{place} was left out: it is not a whole JSON object.")
    return rows


def text_of(content: object) -> str | None:
    """The words of a string or a list of typed blocks. None when the content is neither."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list) or not all(isinstance(block, dict) for block in content):
        return None
    texts = [block.get("text") for block in content if block.get("type", "text") in _TEXT_BLOCKS]
    words = [text for text in texts if isinstance(text, str)]
    return None if texts and not words else "\n\n".join(words)


def spoken(text: str) -> str:
    """A message's text without the host's wrappers. Empty if the host wrote all of it."""
    return "" if is_machine_text(text) else strip_wrappers(text).strip()[: limits.TEXT_CHARS]


class TimeReader:
    """Reads one file's times. One that cannot be read is reported, and its message is kept without it."""

    def __init__(self, zone: tzinfo, problems: list[str]) -> None:
        self._dates = DateReader(zone, [])
        self._problems = problems

    def of(self, row: Row) -> datetime | None:
        """When a message or conversation was made or, failing that, last changed."""
        return next(filter(None, (self.read(row.fields.get(name), row.place) for name in _TIME_FIELDS)), None)

    def read(self, written: object, place: str) -> datetime | None:
        try:
            return None if written is None else self._dates.read(str(written))
        except BadDate as error:
            self._problems.append(f"{place} was kept without its time: {error}.")
            return None

"""The CSV exports of Pocket, Raindrop, Instapaper and twitter-web-exporter, and any with a URL column."""

import csv
import re
from collections.abc import Iterator

from engram.base import limits
from engram.base.errors import BadInput
from engram.sources.bookmarks.entries import Entry, Export
from engram.sources.bookmarks.rows import URL_FIELDS, entry_of, field_name, format_of

_LINES_ABOVE_HEADER = 30
_REREADS = 20


def read_csv(text: str) -> Export | None:
    # Not `splitlines`, which also breaks at characters that titles hold.
    head = text[:50_000].split("\n")[:_LINES_ABOVE_HEADER]
    for number, line in enumerate(head):
        if line.startswith(("```", "{", "[")) or line.lstrip().startswith("|"):
            return None  # Markdown or JSON.
        for delimiter in ",;\t|":
            names = _header(line, delimiter)
            if format := format_of(names):
                return _read(text.split("\n"), number + 1, delimiter, names, format)
    return None


def _header(line: str, delimiter: str) -> list[str]:
    if len(line) > 2_000 or "://" in line:
        return []
    names = [field_name(cell) for cell in line.split(delimiter)]
    return names if len(names) > 1 and max(map(len, names)) <= 40 else []


def _read(lines: list[str], start: int, delimiter: str, names: list[str], format: str) -> Export | None:
    entries = []
    for number, cells in _rows(lines, start, delimiter):
        place = f"Line {number}"
        if cells is None:
            entries.append(Entry(place, "", problem="a quotation mark in it is never closed"))
        elif any(cell.strip() for cell in cells) and [field_name(cell[:50]) for cell in cells] != names:
            entries.append(_entry(place, names, cells, format))
    if format == "bookmarks" and sum("://" in entry.url for entry in entries) * 2 < max(1, len(entries)):
        return None  # Prose that happens to have the word "link" between two commas.
    return Export(f"{format}_csv", entries)


def _entry(place: str, names: list[str], cells: list[str], format: str) -> Entry:
    row = dict(zip(names, cells, strict=False))
    if "fulltext" in row:
        row["fulltext"] = row["fulltext"].replace("\\n", "\n")
    entry = entry_of(row, format, place)
    if any(cell.strip() for cell in cells[len(names) :]):
        entry.problem = f"it has {len(cells)} fields where the header has {len(names)}"
    elif len(cells) < len(names) and row.keys().isdisjoint(URL_FIELDS) and not entry.url:
        entry.problem = f"it has only {len(cells)} of the header's {len(names)} fields"
    return entry


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each row with its line. A stray quote costs its own row (None), not those that it would swallow."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_CHARS))
    padding = re.compile(rf'(?<=[^"]") +(?={re.escape(delimiter)}|$)')
    reread = 0
    while start < len(lines):
        rest = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells: list[str] | None = next(reader)
            length = reader.line_num
        except csv.Error:
            cells, length = _loosely(padding.sub("", lines[start]), delimiter), 1
            reread += reader.line_num
        if reread > _REREADS * len(lines):
            raise BadInput(f"Up to line {start + 1}, many quotation marks are never closed. Export it again.")
        yield start + 1, cells
        start += length


def _loosely(line: str, delimiter: str) -> list[str] | None:
    if line.count('"') % 2 or len(line) > limits.TEXT_CHARS:
        return None
    return next(csv.reader([line.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True))

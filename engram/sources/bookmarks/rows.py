"""Flat records, from CSV or JSON. Services name the same few fields differently."""

import json
import re
from collections.abc import Iterable, Mapping

from pydantic import JsonValue

from engram.sources.bookmarks.entries import Entry, unescape
from engram.sources.bookmarks.model import post_id_in

Row = Mapping[str, JsonValue]

URL_FIELDS = ("url", "href", "uri", "link", "expandedurl", "tweeturl", "givenurl")
_DATE_FIELDS = (
    *("timeadded", "dateadded", "adddate", "added", "savedat", "saved", "createdat", "created"),
    *("timestamp", "time", "date", "at"),
    *("updatedat", "updated", "lastmodified", "datemodified", "modified"),
)
_TEXT_FIELDS = ("note", "notes", "extended", "description", "excerpt", "selection", "text", "highlights")
# The first format whose fields are all there.
_FORMATS = {
    "x_archive_like": {"tweetid"},
    "twitter_web_exporter": {"fulltext"},
    "bird": {"id", "text", "author"},
    "pinboard": {"href", "description"},
    "pocket": {"url", "timeadded"},
    "raindrop": {"url", "excerpt"},
    "instapaper": {"url", "selection"},
}
_POST_FORMATS = {"x_archive_like", "twitter_web_exporter", "bird"}


def field_name(written: str) -> str:
    """`Time Added`, `time_added` and `timeAdded` are one field."""
    return re.sub(r"[\W_]", "", written.lower())


def format_of(names: Iterable[str]) -> str | None:
    fields = set(names)
    has_url = not fields.isdisjoint(URL_FIELDS)
    named = next((name for name, needed in _FORMATS.items() if needed <= fields), None)
    if named == "bird" and has_url and "title" in fields:
        named = None
    if named == "twitter_web_exporter" and not has_url and "id" not in fields:
        return None
    return named or ("bookmarks" if has_url else None)


def entry_of(row: Row, format: str, place: str) -> Entry:
    if format in _POST_FORMATS:
        return _post(row, place)
    title_fields = ("title", "name", "description") if format == "pinboard" else ("title", "name")
    notes = (_words(row.get(name)).strip() for name in _TEXT_FIELDS if name not in title_fields)
    folder = row.get("folder") or row.get("folders") or row.get("collection")
    return Entry(
        place=place,
        url=_first(row, URL_FIELDS),
        title=_first(row, title_fields),
        text="\n".join(dict.fromkeys(note for note in notes if note)),
        tags=_tags(row.get("tags") or row.get("tagnames") or row.get("labels"), format),
        folders=[as_text(name) for name in folder]
        if isinstance(folder, list)
        else as_text(folder).split("/"),
        date=_first(row, _DATE_FIELDS),
    )


def as_text(value: JsonValue) -> str:
    return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def with_plain_names(value: JsonValue) -> dict[str, JsonValue]:
    return {field_name(name): item for name, item in value.items()} if isinstance(value, dict) else {}


def _first(row: Row, names: Iterable[str]) -> str:
    return next((text for name in names if (text := as_text(row.get(name))).strip()), "")


def _words(value: JsonValue) -> str:
    if isinstance(value, list):
        return "\n".join(as_text(item) or _first(with_plain_names(item), ["text"]) for item in value)
    return as_text(value)


def _tags(value: JsonValue, format: str) -> list[str]:
    if isinstance(value, list):
        return [as_text(tag) or _first(with_plain_names(tag), ("name", "tag")) for tag in value]
    written = as_text(value).strip()
    if written.startswith("[") and written.count("[") < 10:
        try:
            return _tags(json.loads(written), format)
        except ValueError:
            return [tag.strip(" \"'") for tag in written.strip("[]").split(",")]
    if format == "pinboard":
        return written.split()
    return written.split("|") if format == "pocket" else re.split("[,|;]", written)


def _post(row: Row, place: str) -> Entry:
    url = _first(row, URL_FIELDS).strip()
    author = _author(row)
    entry = Entry(place, url, text=_post_text(row), author=author, date=_first(row, _DATE_FIELDS))
    entry.title = _first(with_plain_names(row.get("article")), ["title"])
    # The address comes first: a spreadsheet rounds the id, and leaves the address alone.
    if post_id_in(url) is None:
        post_id = _first(row, ("tweetid", "id", "idstr")).strip(" '")
        if re.fullmatch(r"[0-9]{1,20}", post_id):
            handle = author if re.fullmatch(r"\w+", author, re.ASCII) else "i/web"
            entry.url = f"https://x.com/{handle}/status/{post_id}"
        elif not url:
            entry.problem = "it has no address, and its post id is missing or was rounded by a spreadsheet"
    return entry


def _author(row: Row) -> str:
    nested = _first(with_plain_names(row.get("author")), ("username", "screenname"))
    return (nested or _first(row, ("screenname", "username", "author"))).strip().removeprefix("@")


def _post_text(row: Row) -> str:
    parts = [_first(row, ("fulltext", "text")), _first(with_plain_names(row.get("article")), ["previewtext"])]
    quoted = with_plain_names(row.get("quotedtweet"))
    if words := _first(quoted, ("fulltext", "text")):
        parts.append(f"Quoting @{_author(quoted)}: {words}" if _author(quoted) else f"Quoting: {words}")
    return unescape("\n".join(part for part in parts if part))

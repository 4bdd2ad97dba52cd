"""The bookmark trees of Chrome and Firefox, and the JSON lists of Pinboard, X and other services."""

import re
from collections import Counter
from collections.abc import Iterator

from pydantic import JsonValue

from engram.base.errors import BadInput
from engram.sources.bookmarks.entries import Entry, Export
from engram.sources.bookmarks.rows import as_text, entry_of, format_of, with_plain_names
from engram.text.decoding import load_json

_ARCHIVE_PREFIX = re.compile(r"\s*window\.YTD\.(?:like|bookmark)s?\.part\d+\s*=")
_LEADING_COMMENTS = re.compile(r"(?:\s*+(?://|#).*\n)++")
_START = re.compile(r'\s*(?:\{\s*"|\[\s*[{"]|\[\s*(?:null|\d+)\s*,)')
_CHAT_SIGN = re.compile(r'"(?:mapping|parentUuid)"\s*:|"role"\s*:\s*"(?:user|assistant|system)"')
_BOOKMARK_SIGN = re.compile(
    r'"(?:roots|href|full_text|tweetId|tweets|createdAt|dateAdded)"\s*:|text/x-moz-place'
)
_LIST_FIELDS = ("tweets", "bookmarks", "items", "posts", "results", "links", "data")
# Firefox's own names for its top folders, in backups since version 64.
_FIREFOX_ROOTS = {"menu", "toolbar", "unfiled", "mobile"}


def read_json(text: str) -> Export | None:
    if comments := _LEADING_COMMENTS.match(text):
        text = "\n" * comments[0].count("\n") + text[comments.end() :]
    if prefix := _ARCHIVE_PREFIX.match(text):
        # Blanked rather than cut, so that an error names the right place.
        value = load_json(re.sub(r"\S", " ", prefix[0]) + text[prefix.end() :].rstrip().removesuffix(";"))
        return _from_list(_numbered(value)) or Export("x_archive_like", [])
    head = text[:20_000]
    if not _START.match(head) or _CHAT_SIGN.search(head):
        return None
    try:
        value = load_json(text)
    except BadInput:
        if export := _from_lines(text):
            return export
        if _BOOKMARK_SIGN.search(head):
            raise
        return None
    fields = with_plain_names(value)
    if isinstance(roots := fields.get("roots"), dict):
        trees = (root for root in roots.values() if isinstance(root, dict) and root)
        return Export("chrome_json", [entry for root in trees for entry in _tree(root, [], 1)])
    if as_text(fields.get("type")).startswith("text/x-moz-place"):
        return Export("firefox_json", list(_tree(value, [], 1)))
    if fields.get("tweets") == []:
        return Export("bird_json", [])
    return _from_list(_numbered(value))


def _numbered(value: JsonValue) -> list[tuple[str, JsonValue]]:
    if not isinstance(value, list):
        fields = with_plain_names(value)
        value = next((items for name in _LIST_FIELDS if isinstance(items := fields.get(name), list)), [])
    return [(f"Item {number}", item) for number, item in enumerate(value, 1)]


def _from_lines(text: str) -> Export | None:
    """One JSON object on each line."""
    items: list[tuple[str, JsonValue]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                items.append((f"Line {number}", load_json(line)))
            except BadInput:
                items.append((f"Line {number}", None))
            if len(items) == 1 and not format_of(_row(items[0][1])):
                return None
    return _from_list(items)


def _from_list(items: list[tuple[str, JsonValue]]) -> Export | None:
    rows = [(place, _row(item)) for place, item in items]
    formats = Counter(format for _, row in rows if (format := format_of(row)))
    if formats.total() * 2 < max(1, sum(bool(row) for _, row in rows)):
        return None
    format = next((name for name, _ in formats.most_common() if name != "bookmarks"), "bookmarks")
    entries = [
        entry_of(row, format, place) if row else Entry(place, "", problem="it is not a bookmark")
        for place, row in rows
    ]
    return Export(format if format == "x_archive_like" else f"{format}_json", entries)


def _row(item: JsonValue) -> dict[str, JsonValue]:
    if isinstance(item, str):
        return {"url": item} if item.startswith(("http://", "https://")) else {}
    row = with_plain_names(item)
    return with_plain_names(row.get("like") or row.get("bookmark") or row.get("tweet")) or row


def _tree(value: JsonValue, folders: list[str], position: int) -> Iterator[Entry]:
    node = with_plain_names(value)
    title = as_text(node.get("name") or node.get("title"))
    place = f"Item {position} of the folder {'/'.join(folders) or 'at the top'}"
    if isinstance(children := node.get("children"), list):
        if node.get("root") == "tagsFolder":  # Old backups repeat each tagged bookmark under its tags.
            title = ""
        inside = folders if not title or ("root" in node and title in _FIREFOX_ROOTS) else [*folders, title]
        for number, child in enumerate(children, 1):
            yield from _tree(child, inside, number)
    elif "url" in node or "uri" in node or node.get("type") in ("url", "text/x-moz-place"):
        yield Entry(
            place=place,
            url=as_text(node.get("url") or node.get("uri")),
            title=title,
            text=_firefox_description(node.get("annos")),
            tags=as_text(node.get("tags")).split(","),
            folders=folders,
            date=as_text(node.get("dateadded") or node.get("lastmodified")),
        )
    elif children or not as_text(node.get("type")).endswith(("folder", "container", "separator")):
        yield Entry(place, "", problem="it is neither a bookmark nor a folder")


def _firefox_description(annotations: JsonValue) -> str:
    for annotation in map(with_plain_names, annotations if isinstance(annotations, list) else []):
        if annotation.get("name") == "bookmarkProperties/description":
            return as_text(annotation.get("value"))
    return ""

"""What the readers find in a file, and the checks that turn it into bookmarks."""

import html
import re
from dataclasses import dataclass, field
from datetime import tzinfo
from html.entities import html5
from urllib.parse import urlsplit

from engram.base import limits
from engram.sources.bookmarks.dates import BadDate, DateReader
from engram.sources.bookmarks.model import Bookmark, BookmarkFile, merged, post_id_in, time_of_post
from engram.text.decoding import tidy

_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|(\w{1,32}));")
# Services file a bookmark's reading state among its folders and tags.
_STATE_FOLDERS = {"unread", "archive", "starred", "unsorted", "unlabeled"}
_STATE_TAGS = {"toread", "linkding:bookmarks.archived"}


@dataclass
class Entry:
    place: str
    url: str
    title: str = ""
    text: str = ""
    author: str = ""
    tags: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    date: str = ""
    problem: str | None = None
    """Why the row cannot be used, where its reader knows."""


@dataclass(frozen=True)
class Export:
    format: str
    entries: list[Entry]


def unescape(text: str) -> str:
    """Only whole entities: `html.unescape` alone would turn `&region=eu` in an address into `®ion=eu`."""
    return _ENTITY.sub(lambda m: html.unescape(m[0]) if not m[1] or f"{m[1]};" in html5 else m[0], text)


def collect(export: Export, zone: tzinfo) -> BookmarkFile:
    dates = DateReader(zone, [entry.date for entry in export.entries])
    bookmarks, problems = [], []
    for entry in export.entries:
        url = entry.url.strip()
        url = f"https://{url}" if url.lower().startswith("www.") else url
        if url.startswith("place:"):  # One of Firefox's own saved searches.
            continue
        if problem := entry.problem or _fault_of(url):
            problems.append(f"{entry.place}: {problem}, so it was left out.")
            continue
        posted = time_of_post(post_id_in(url))
        try:
            at = dates.read(entry.date) or posted
        except BadDate as error:
            at = posted
            if posted is None:
                problems.append(f"{entry.place}: {error}, so it was kept without one. {error.advice}")
        title = " ".join(tidy(entry.title).split())
        folders = _names(entry.folders, set())
        bookmarks.append(
            Bookmark(
                url=url,
                title="" if title == url else title,
                text=tidy(entry.text).replace("\r\n", "\n").strip(),
                author=tidy(entry.author).strip().removeprefix("@"),
                tags=_names(entry.tags, _STATE_TAGS),
                folders=_names(folders, _STATE_FOLDERS) if len(folders) == 1 else folders,
                at=at,
            )
        )
    return BookmarkFile(export.format, merged(bookmarks), problems)


def _fault_of(url: str) -> str | None:
    if not url:
        return "it has no address"
    try:
        parts = urlsplit(url)
    except ValueError:
        return "its address is malformed"
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return "its address is not an http or https one"
    if len(url) > limits.URL_CHARS:
        return f"its address is longer than {limits.URL_CHARS:,} characters"
    return None


def _names(names: list[str], unwanted: set[str]) -> list[str]:
    plain = (" ".join(tidy(name).split())[: limits.NAME_CHARS] for name in names)
    return list(dict.fromkeys(name for name in plain if name and name.lower() not in unwanted))[: limits.TAGS]

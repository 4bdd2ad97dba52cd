"""Reads the bookmark exports of browsers and services. The format is told by the content."""

from datetime import tzinfo

from engram.sources.bookmarks.entries import collect
from engram.sources.bookmarks.from_csv import read_csv
from engram.sources.bookmarks.from_html import read_html
from engram.sources.bookmarks.from_json import read_json
from engram.sources.bookmarks.from_list import read_list
from engram.sources.bookmarks.model import Bookmark, BookmarkFile, merged
from engram.text.decoding import unfenced

__all__ = ["Bookmark", "BookmarkFile", "merged", "read_bookmarks"]


def read_bookmarks(text: str, zone: tzinfo) -> BookmarkFile | None:
    """None when the text is in no bookmark format. `zone` is that of times which name none.

    Raises `BadInput` for a bookmark file that is too broken to read at all.
    """
    text = unfenced(text)
    for reader in (read_html, read_json, read_csv, read_list):
        if export := reader(text):
            return collect(export, zone)
    return None

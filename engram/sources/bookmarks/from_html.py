"""Netscape bookmark files, and the HTML lists of Pocket and Instapaper.

An HTML parser misreads them: `DT` and `DD` are never closed, and `&` is not escaped.
"""

import re
from collections.abc import Iterator

from engram.base.errors import BadInput
from engram.sources.bookmarks.entries import Entry, Export, unescape

FOLDER_NESTING = 100

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(/?(?:a|dl|dt|dd|h[1-3]|p|br|hr|li|[uo]l|html|body|b|i|em|strong|span|mark|blockquote|div))"
    r"""(?=[\s/>])((?:=\s*+"(?:[^"<]++|<(?!dt>|li>))*+"|=\s*+'[^']*+'|[^<>])*+)>""",
    re.I | re.S,
)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S+))""")
_SIGNS = {
    "netscape": re.compile(r"<!DOCTYPE\s+NETSCAPE-Bookmark|<DT>\s*<(?:H3|A\s[^<>]*ADD_DATE)", re.I),
    "pocket_html": re.compile(r"<title>\s*Pocket Export|<a\s[^<>]*time_added\s*=", re.I),
    "instapaper_html": re.compile(r"<title>\s*Instapaper", re.I),
}
_BARE_LIST = re.compile(r"\s*(?:<DL>\s*(?:<p>\s*)?)?<DT>\s*<A\s", re.I)
_BROKEN_LINK = re.compile(r"<a\b", re.I)
_SWALLOWED = re.compile(r'"|https?:.*\s[\w-]+=$', re.I)
"""Matches an address that lacks its closing quotation mark."""
_NOTE_MARKS = re.compile(r"\[/?linkding-notes\]")
_STRUCTURE = {"dl", "/dl", "dt", "dd", "/dd", "h1", "h2", "h3", "li", "/li", "hr", "/body", "/html"}
_LINE_BREAKS = {"br", "p", "/blockquote", "/div"}


def read_html(text: str) -> Export | None:
    head = text[:20_000]
    if not re.search(r"^\s*<(?:!|\?xml|html|meta|title|h1|d[lt])", head[:500], re.I | re.M):
        return None
    found = next((name for name, sign in _SIGNS.items() if sign.search(head)), None)
    if found is None and not _BARE_LIST.match(head):
        return None
    # A report may quote a bookmark file in a code block.
    if "```" in head.partition("<")[0]:
        return None
    walk = _Walk(headings_are_folders=found == "instapaper_html")
    for line, tag, attributes, following in _tokens(text):
        walk.step(line, tag, attributes)
        if broken := _BROKEN_LINK.search(following) if tag in ("dt", "li") else None:
            place = f"Line {line + following.count(chr(10), 0, broken.start())}"
            walk.entries.append(Entry(place, "", problem="its link is cut off or damaged"))
        walk.words.append(following)
    walk.finish()
    return Export(found or "netscape", walk.entries)


def _tokens(text: str) -> Iterator[tuple[int, str, str, str]]:
    """Each tag's line, name and attributes, with the text that follows it."""
    line, counted = 1, 0
    tag = _TAG.search(text)
    while tag:
        line += text.count("\n", counted, tag.start())
        counted = tag.start()
        after = _TAG.search(text, tag.end())
        yield line, (tag[1] or "").lower(), tag[2] or "", text[tag.end() : after.start() if after else None]
        tag = after


class _Walk:
    def __init__(self, headings_are_folders: bool) -> None:
        self.entries: list[Entry] = []
        self.words: list[str] = []
        self._headings_are_folders = headings_are_folders
        self._folders: list[str] = []
        self._next_folder = ""
        self._reading: str | None = None
        self._described: Entry | None = None
        """What a `DD` would describe. None after a heading, where it describes the folder."""

    def step(self, line: int, tag: str, attributes: str) -> None:
        if tag in _LINE_BREAKS:
            self.words.append("\n")
        if self._reading == "dd" and tag not in _STRUCTURE:
            return  # Links inside a note are not bookmarks.
        if tag not in _STRUCTURE and tag not in ("a", "/a", "/h1", "/h3"):
            return
        self.finish()
        if tag in ("a", "dd", "h1", "h3"):
            self._reading = tag
        if tag == "a":
            self._described = _entry(line, attributes, self._folders)
            self.entries.append(self._described)
            self._next_folder = ""
        elif tag == "h3":
            self._described = None
        elif tag == "dl":
            self._open_folder(line)
        elif tag == "/dl":
            self._folders = self._folders[:-1]
            self._described, self._next_folder = None, ""

    def finish(self) -> None:
        words = unescape("".join(self.words))
        if self._reading == "h3":
            self._next_folder = words
        elif self._reading == "h1" and self._headings_are_folders:
            self._folders = [words]
        elif self._reading == "a" and self._described:
            self._described.title = words
        elif self._reading == "dd" and self._described:
            lines = (line.strip() for line in _NOTE_MARKS.sub("\n", words).split("\n"))
            self._described.text = "\n".join(filter(None, lines))
        self.words, self._reading = [], None

    def _open_folder(self, line: int) -> None:
        if len(self._folders) > FOLDER_NESTING:
            raise BadInput(
                f"At line {line}, folders are nested more than {FOLDER_NESTING} deep. "
                "Flatten them and export the bookmarks again."
            )
        self._folders = [*self._folders, self._next_folder]
        self._next_folder = ""


def _entry(line: int, attributes: str, folders: list[str]) -> Entry:
    values = {m[1].lower(): m[2] or m[3] or m[4] or "" for m in _ATTRIBUTE.finditer(attributes)}
    href = values.get("href", "")
    return Entry(
        place=f"Line {line}",
        problem="a quotation mark in it is never closed" if _SWALLOWED.match(href) else None,
        url=unescape(href),
        tags=unescape(values.get("tags", "")).split(","),
        folders=folders,
        date=values.get("add_date") or values.get("time_added") or values.get("last_modified", ""),
    )

"""A plain list of addresses, one a line, perhaps with bullets, titles and headings."""

import re

from engram.sources.bookmarks.entries import Entry, Export

_BULLET = re.compile(r"(?:[-*+•]|\d{1,6}[.)])\s+(?:\[[ xX]\]\s+)?")
_URL = r"(?:https?://|www\.)[^\s<>\"]++"
_GAP = ' \t-–—|:,;"<>'
_ADDRESSES = re.compile(rf"{_URL}(?:\s++{_URL})++", re.I)
_MARKDOWN_LINK = re.compile(r"\[(?P<title>.*)\]\((?P<url>https?://\S+)\)(?P<note>\s+[-–—:].*|:.*)?")
_URL_FIRST = re.compile(rf"[<\"]?(?P<url>{_URL})(?P<title>.*)", re.I)
_URL_LAST = re.compile(rf"(?P<title>.{{1,200}}?)(?<=[\s<,;|])(?P<url>{_URL})>?", re.I)
_CITATION = re.compile(r"\w ?[\[【]\^?\d{1,3}[\]】]|\(\[[^\[\]]*\]\(http")
_REPORT_SIGN = re.compile(r"\[\^?\d+\]|\]\(http|[.!?。] *$")
_LONGEST_LINE = 10_000


def read_list(text: str) -> Export | None:
    entries: list[Entry] = []
    folders: list[str] = []
    links = sentences = 0
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if not line.strip("-=*_,;") or line.startswith("//"):
            continue
        if line.startswith("#"):
            folders = [line.lstrip("#").strip()] if line.startswith("##") else []
        elif _ADDRESSES.fullmatch(line):
            entries += [Entry(f"Line {number}", url.rstrip(",;"), folders=folders) for url in line.split()]
            links += len(line.split())
        elif link := _link(line):
            url, title, note = link
            entries.append(Entry(f"Line {number}", url, title, note, folders=folders))
            links += 1
        else:
            sentences += len(line) > 200 or (len(line) > 25 and bool(_REPORT_SIGN.search(line)))
            if links:  # What stands above the first address is the list's own title.
                entries.append(Entry(f"Line {number}", "", problem="it is not an address"))
            if sentences > 20 + links or _CITATION.search(line):
                return None
    # A report ends in a list of addresses too, but says something first.
    if not links or sentences * 10 > links or len(entries) > 2 * links:
        return None
    above = text[: text.find(entries[0].url)].split("\n")[:-1]
    if sum(bool(line.strip()) and not line.startswith(("#", "//")) for line in above) > 3:
        return None
    return Export("url_list", entries)


def _link(line: str) -> tuple[str, str, str] | None:
    if len(line) > _LONGEST_LINE:
        return (line, "", "") if re.fullmatch(_URL, line) else None
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    match = _MARKDOWN_LINK.fullmatch(line) or _URL_FIRST.fullmatch(line) or _URL_LAST.fullmatch(line)
    if match is None or (match.re is _URL_LAST and _REPORT_SIGN.search(match["title"])):
        return None
    note = match.groupdict().get("note") or ""
    return match["url"].rstrip(",;"), match["title"].strip(_GAP), note.lstrip(_GAP)

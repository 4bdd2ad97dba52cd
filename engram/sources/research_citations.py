"""Finds a report's lists of sources, and says which source a citation or a section means."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from engram.text.languages import regex
from engram.text.tokens import is_unspaced, split_words

URL = re.compile(r"https?://(?:[^\s<>\"\[\]()\u3000-\u303f\uff00-\uffef\ue000-\ue003]|\([^\s()]{0,200}\))++")
ATX_HEADING = re.compile(r" {0,3}(#{1,6})\s")

_HEADING = regex("<research.sources_heading>", re.I)
_NUMBERING = re.compile(r"^(?:\d+(?:\.\d+)*[.)、]?|[IVX]+\.|[一二三四五六七八九十]+、)\s*")
_ENTRY_NUMBER = re.compile(
    r"\s*(?:[-*+]\s+)?\**(?:\\?[\[【［]\^?([\w-]{1,20})\\?[\]】］](?!\()|(\d{1,3})[.)、])"
)
_DEFINITION = re.compile(r"\s*(?:[-*+]\s+)?[\[【](?:\d{1,3}|\^[\w-]{1,20})[\]】](?!\()")
_ENTRY_SIGN = re.compile(r"https?://|\bdoi\b|\((?:(?:19|20)\d\d|n\.d\.)|^\s*[\[【]\d|(?:19|20)\d\d\.?$", re.I)
_BULLET = re.compile(r"\s*(?:[-*+|]|\d{1,3}[.)、])")
_DOI = re.compile(r"\bdoi:\s*(10\.\d{4,9}/\S+)", re.I)
_BELOW_ALL_HEADINGS = 7
_FEW_SOURCES = 5


@dataclass
class Reference:
    label: str
    words: str
    url: str | None

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.words))


@dataclass
class SourceList:
    line: int
    covers_from: int
    """The first line of the section that it closes."""
    entries: list[Reference] = field(default_factory=list)

    def add(self, line: str) -> None:
        numbered = _ENTRY_NUMBER.match(line)
        last = self.entries[-1] if self.entries else None
        if last and last.url is None and not numbered and not _BULLET.match(line) and (url := _url_in(line)):
            last.url, last.words = url, f"{last.words} {line}"  # The address, on a line of its own.
        elif numbered or _BULLET.match(line) or _ENTRY_SIGN.search(line):
            label = numbered and (numbered[1] or numbered[2])
            # Markdown lets every item of a list be numbered 1.
            if not label or (last and label == "1" and numbered and numbered[2]):
                label = str(len(self.entries) + 1)
            self.entries.append(Reference(label, line, _url_in(line)))

    @cached_property
    def by_label(self) -> dict[str, Reference]:
        return {entry.label: entry for entry in reversed(self.entries)}

    def likeliest(self, claim: str) -> list[str]:
        """The sources of a claim that names none: the closest in wording first."""
        linked = [entry for entry in self.entries[:200] if entry.url]
        wanted = {term for term in terms(claim) if len(term) > 3 or not term.isascii() or not term.isalpha()}
        shared = [wanted & entry.terms for entry in linked]
        # A word that is in one source's title says more than one that is in all of them.
        scores = [sum(1 / sum(term in other for other in shared) for term in own) for own in shared]
        ranked = sorted(zip(scores, linked, strict=True), key=lambda pair: -pair[0])
        if len(linked) > _FEW_SOURCES:
            ranked = [pair for pair in ranked[:1] if pair[0] >= 1.5]
        return [entry.url for _, entry in ranked if entry.url]


class Sources:
    def __init__(self, lists: list[SourceList]) -> None:
        self.lists = lists
        self._lines = [each.line for each in lists]
        self._last_labelled = {label: entry for each in lists for label, entry in each.by_label.items()}
        self._authors: dict[tuple[str, str], str] = {}
        for entry in (entry for each in lists for entry in each.entries):
            author = next((term for term in terms(entry.words[:80]) if not term.isdigit()), None)
            if entry.url and author and (year := re.search(r"\b(?:19|20)\d\d\b", entry.words)):
                self._authors.setdefault((author, year[0]), entry.url)

    def after(self, line: int) -> SourceList | None:
        index = bisect_right(self._lines, line)
        return self.lists[index] if index < len(self.lists) else None

    def labelled(self, label: str, line: int) -> Reference | None:
        """Sections may each count from 1, so the list that follows the citation comes first."""
        following = self.after(line)
        return (following and following.by_label.get(label)) or self._last_labelled.get(label)

    def by_author(self, author: str, year: str) -> str | None:
        return self._authors.get((next(iter(terms(author)), ""), year))


def terms(text: str) -> list[str]:
    """Lower-case words, and pairs of characters for scripts that have no spaces."""
    found = []
    for run in split_words(text.lower()):
        found += [run[index : index + 2] for index in range(len(run) - 1)] if is_unspaced(run) else [run]
    return found


def without_numbering(heading: str) -> str:
    numbering = _NUMBERING.match(heading)
    if numbering is None or re.match(r"\d{3}|\d+[^\W\d]|\d+ [a-z]|[\d.]+%", heading):
        return heading  # "2025 outlook" and "3D traps" start with a number, not with numbering.
    return heading[numbering.end() :] or heading


def trimmed(url: str) -> str:
    return url.rstrip(".,;:!?*'")


def split_sources(lines: list[str]) -> tuple[list[str], Sources]:
    """The lines with every reference blanked, and the lists that those made up."""
    body = list(lines)
    lists: list[SourceList] = []
    section = heading = index = 0
    while index < len(lines):
        line = lines[index]
        marks = ATX_HEADING.match(line)
        level = len(marks[1]) if marks else _BELOW_ALL_HEADINGS
        label, _, rest = line.replace("：", ":").partition(":")
        end, entries = index + 1, []
        if _names_sources(label) and URL.search(rest):
            entries, start = re.split(r"(?<=[,;；]) *(?=\[|https?:)", rest), heading
        elif _names_sources(line):
            end = _end_of_list(lines, index + 1, level)
            entries, start = lines[index + 1 : end], section
        elif _DEFINITION.match(line) and URL.search(line):
            while end < len(lines) and (_DEFINITION.match(lines[end]) or not lines[end].strip()):
                end += 1
            entries, start = lines[index:end], section
        if any(map(_ENTRY_SIGN.search, entries)):  # "Sources" can also be where vitamin D is found.
            lists.append(SourceList(index, start))
            for entry in entries:
                lists[-1].add(entry)
            body[index:end] = [""] * (end - index)
            index = end
            continue
        if marks:
            heading, section = index, index if level <= 2 else section
        index += 1
    if len(lists) == 1 and not "".join(body[lists[0].line :]).strip("-*_ "):
        lists[0].covers_from = 0
    return body, Sources(lists)


def _names_sources(line: str) -> bool:
    words = re.sub(r"^\W+|[\s*_#:：]+$", "", line) if len(line) < 80 else ""
    return bool(_HEADING.fullmatch(without_numbering(words.strip("_"))))


def _end_of_list(lines: list[str], start: int, level: int) -> int:
    for index in range(start, len(lines)):
        line = lines[index]
        if marks := ATX_HEADING.match(line):
            if len(marks[1]) <= level:
                return index
        elif _names_sources(line):
            return index
        elif line.strip(" =-") and not _BULLET.match(line) and not _ENTRY_SIGN.search(line):
            # Under a real heading, short lines group the sources; anywhere, a title may precede its address.
            titles_address = any(URL.match(below.strip()) for below in lines[index + 1 : index + 2])
            if not titles_address and (level == _BELOW_ALL_HEADINGS or len(line) > 200):
                return index
    return len(lines)


def _url_in(line: str) -> str | None:
    if target := re.search(rf"\]\(<?({URL.pattern})", line):
        return target[1]
    if bare := URL.search(line):
        return trimmed(bare[0])
    doi = _DOI.search(line)
    return f"https://doi.org/{trimmed(doi[1])}" if doi else None

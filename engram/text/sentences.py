"""The sentences in which a writer speaks for themselves: no code, logs, quotations or long pastes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HIDDEN = "\ufffc"
"""Stands for each character of a quotation, so that offsets hold while no rule reads or splits it."""

MAX_SENTENCE_CHARS = 600
_MAX_TYPED_CHARS = 4000
_EDGE_CHARS = 1000


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def pattern(source: str) -> re.Pattern[str]:
    """Case does not count, and an apostrophe may be left out."""
    return re.compile(source.replace("'", "'?"), re.IGNORECASE)


_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_QUOTATION = re.compile(
    r'"[^"]{1,2000}"|“[^“”]{1,2000}”|„[^„“”]{1,2000}[“”]|«[^«»]{1,2000}»|「[^「」]{1,2000}」|`[^`\n]{1,300}`'
    r"|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,300}'(?!\w)"
)
_MACHINE_LINE = re.compile(
    r"\s*(?:[>$#|{}<]|//|/\*|--\s|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d|at \S+[(:]|File \S+, line"
    r"|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|SELECT|INSERT|UPDATE|DELETE|CREATE)\b"
    r"|Traceback\b|npm ERR|[\w.]*(?:Error|Exception):|(?:error|fatal|warning|panic):"
    r"|(?:def|function|fn|func"
    r"|class) \w+ ?[(:{]|(?:const|let|var|export) \w+ ?=|import [\w.]+$|from [\w.]+ import "
    r"|[\w.\[\]]+ ?[+:]?= ?[\d\[{(\"'\ufffc]|[\w.]+\(\S.*\);?$|(?:assert|return) .*[=(])"
)
_CODE_MARK = re.compile(r"[{}\[\];=<>|\\]|\w\(")
_TAKEN_BACK = pattern(r"\b(?:jk|j/k|just kidding|only joking|just joking|bercanda|becanda)\b|\s/s\b")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?i:dr|mr|ms|st|vs|jl|mt))(?<!\b(?i:mrs|e\.g|i\.e|a\.m|p\.m))(?<!\b(?i:prof))"
    r"(?<![.!?…])[.!?…]++\)?(?=\s|$)|[。！？]+|\n"
)
_BULLET = re.compile(r"\s*(?:[-*•]\s+|\d{1,2}[.)]\s+)?")


def hide_quotations(text: str) -> str:
    """`text` at the same length with quoted sentences hidden. A quoted word or two is a name, and stays."""

    def hide(match: re.Match[str]) -> str:
        is_name = len(match[0]) < 40 and match[0].count(" ") < 2 and match[0][0] != "「"
        return match[0] if is_name else HIDDEN * len(match[0])

    plain = text.replace("’", "'").replace("‘", "'").replace("\r", " ")
    return _QUOTATION.sub(hide, _FENCED.sub(lambda match: "\n" * len(match[0]), plain))


def split_sentences(text: str, within: Span | None = None) -> Iterator[Span]:
    start, end = within or (0, len(text))
    for stop in [*(match.end() for match in _SENTENCE_END.finditer(text, start, end)), end]:
        bullet = _BULLET.match(text, start, stop)
        first = bullet.end() if bullet else start
        if length := len(text[first:stop].rstrip()):
            yield Span(first, first + length)
        start = stop


def own_sentences(text: str) -> list[Span]:
    """`text` comes from `hide_quotations`."""
    sentences = [
        sentence
        for line in re.finditer(r"[^\n]+", text)
        if not _is_machine_text(line[0])
        for sentence in split_sentences(text, Span(*line.span()))
        if sentence.end - sentence.start <= MAX_SENTENCE_CHARS
    ]
    if (end := len(text)) > _MAX_TYPED_CHARS:
        # Nobody types this much. What the writer added to the paste is in its first or last paragraph.
        head, tail = text.find("\n\n", 0, _EDGE_CHARS), text.rfind("\n\n", end - _EDGE_CHARS, end)
        return [sentence for sentence in sentences if sentence.end <= head or 0 <= tail < sentence.start]
    return sentences


def is_taken_back(text: str) -> bool:
    return bool(_TAKEN_BACK.search(text))


def _is_machine_text(line: str) -> bool:
    line = line[:MAX_SENTENCE_CHARS]
    marks = len(_CODE_MARK.findall(line))
    return bool(_MACHINE_LINE.match(line)) or (marks >= 3 and marks * 25 > len(line))

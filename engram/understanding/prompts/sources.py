"""Finding the message, and the words in it, that a model quotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from engram.text import grounding as support
from engram.text.escape import one_line
from engram.text.languages import regex
from engram.understanding.types import Line

LIST_NUMBER = re.compile(r"(?<!\S)\d[.)]\s*")
_AGREEMENT = regex(r"\W*?(?:<words.yes>|<checks.agreement>)(?!\w)(?! (?:you|not|we|i)\b(?! [a-z]+,))", re.I)
_RESERVATION = regex(r"\b<words.but>\b|\?", re.I)
_ELLIPSIS = re.compile(r"\s*\[?(?:\.\.\.|…)\]?\s*")
_WORD = re.compile(r"\w+")
_TYPO = 0.75
_FEWEST_WORDS = 3
_OPENING_WORDS = 6


@dataclass(frozen=True)
class Source:
    """Where a claim's quote stands."""

    index: int
    line: Line
    quote: str
    sentence: str
    previous: str
    accepts: bool
    """The user agrees to what was asked or proposed in `previous`."""

    @property
    def basis(self) -> str:
        """What a fact may be drawn from."""
        return f"{self.previous}\n{self.sentence}" if self.accepts else self.sentence


def locate(quote: str, lines: Sequence[Line], candidates: Sequence[int]) -> Source | None:
    """In the first of the `candidates` that has the quote as written, or else nearly so."""
    quote = re.sub(r"^(?:user|assistant)(?: \([^)]*\))?: ", "", quote)
    for find in (support.find_quote, _with_gaps, _respelled):
        for index in candidates:
            if span := find(quote, lines[index].text):
                return _source(lines, index, span)
    return None


def acceptance(lines: Sequence[Line], proposal: Source) -> Source | None:
    """The user's agreement to an assistant's words, if the next message opens with it."""
    index = proposal.index + 1
    if index == len(lines) or not lines[index].is_new:
        return None
    text = lines[index].text
    reply = _source(lines, index, support.sentence_around(text, 0, 1))
    return reply if reply.accepts else None


def _source(lines: Sequence[Line], index: int, span: tuple[int, int]) -> Source:
    line = lines[index]
    start, end = support.sentence_around(line.text, *span)
    quote, sentence = line.text[slice(*span)], one_line(line.text[start:end])
    previous = lines[index - 1].text if index else ""
    accepts = bool(previous) and line.role == "user" and (_agrees(quote) or _agrees(sentence))
    return Source(index, line, quote, sentence, previous, accepts)


def _agrees(answer: str) -> bool:
    answer = LIST_NUMBER.sub("", answer)
    opening = " ".join(answer.split()[:_OPENING_WORDS])
    return bool(_AGREEMENT.match(answer)) and not (support.negates(opening) or _RESERVATION.search(opening))


def _with_gaps(quote: str, text: str) -> tuple[int, int] | None:
    """For a quote that leaves something out. The span holds what was left out too."""
    first, end = None, 0
    for part in filter(None, _ELLIPSIS.split(quote)):
        if not (span := support.find_quote(part, text[end:])):
            return None
        first, end = span[0] if first is None else first, end + span[1]
    return None if first is None else (first, end)


def _respelled(quote: str, text: str) -> tuple[int, int] | None:
    """For a quote in which the model has mended a few typing errors."""
    quoted, said = _WORD.findall(quote.lower()), list(_WORD.finditer(text))
    if len(quoted) < _FEWEST_WORDS:
        return None
    lowered = [word[0].lower() for word in said]
    for start in range(len(said) - len(quoted) + 1):
        pairs = zip(quoted, lowered[start : start + len(quoted)], strict=True)
        differing = [(one, other) for one, other in pairs if one != other]
        if len(differing) * 3 <= len(quoted) and all(_is_typo(*pair) for pair in differing):
            return said[start].start(), said[start + len(quoted) - 1].end()
    return None


def _is_typo(one: str, other: str) -> bool:
    return (one + other).isalpha() and SequenceMatcher(None, one, other).ratio() >= _TYPO

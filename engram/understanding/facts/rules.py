"""Extraction with no language model. Rules cut a message into statements, and a small classifier picks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cache
from pathlib import Path

from engram.domain.vectors import Encode
from engram.model.fields import FactType
from engram.text.dates import happened_on
from engram.text.sentences import Span, hide_quotations, is_taken_back
from engram.understanding.facts.clauses import clauses
from engram.understanding.facts.introductions import Introduction
from engram.understanding.facts.kinds import labelled_slot, priority_of, type_of
from engram.understanding.facts.profile import wishes
from engram.understanding.facts.pronouns import with_subject
from engram.understanding.facts.statements import Statement, statements
from engram.understanding.facts.wishes import Wish
from engram.understanding.linear import Classifier
from engram.understanding.task import current_task
from engram.understanding.types import Draft, Findings, Line

WEIGHTS = Path(__file__).with_name("statements.npz")


@dataclass(frozen=True)
class Reading:
    """What the rules make of one message, before the classifier has its say."""

    wishes: list[Wish] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)


def extract(lines: Sequence[Line], encode: Encode | None, zone: tzinfo) -> Findings:
    """The facts in the users' new lines, and their latest request. `encode` makes it more accurate."""
    facts: list[Draft] = []
    introductions: dict[str | None, Introduction] = defaultdict(Introduction)
    said_last: dict[str | None, str] = {}
    for index, line in enumerate(lines):
        if line.role != "user":
            continue
        asked = lines[index - 1].text if index and lines[index - 1].role == "assistant" else ""
        reading = read(line.text, asked)
        slots = introductions[line.speaker].slots(reading.wishes, line.said_at)
        if line.is_new:
            for wish, slot in zip(reading.wishes, slots, strict=True):
                facts.append(Draft(wish.text, "profile", index, wish.span.of(line.text), "high", slot))
            for span in _worth_keeping(line.text, reading.statements, encode):
                earlier = line.text[: span.start].strip() or said_last.get(line.speaker, "")
                words = " ".join(span.of(line.text).split())
                if _describes_the_named(words, span, reading.wishes):
                    words = f"I'm {words}"
                if text := with_subject(words, earlier):
                    facts.append(_draft(text, span.of(line.text), index, line, zone))
        said_last[line.speaker] = line.text
    return Findings("rules", facts, current_task(lines))


def classify(text: str) -> tuple[FactType, str | None]:
    """The type and profile slot of a text that is kept whole, such as a line of `USER.md`."""
    plain = hide_quotations(text)
    if slot := labelled_slot(plain):
        return "profile", slot
    reading = read(text)
    # A slot would retire the whole text when one part of it is replaced.
    if len(reading.wishes) == 1 and not reading.statements:
        return "profile", reading.wishes[0].slot
    return ("profile" if reading.wishes else type_of(plain)), None


def read(message: str, asked: str = "") -> Reading:
    """`asked` is the assistant's message that this one answers."""
    text = hide_quotations(message)
    if is_taken_back(text):
        return Reading()
    parts = clauses(text)
    wished = wishes(message, text, parts, asked)
    rest = [part for part in parts if not any(part.span.overlaps(wish.span) for wish in wished)]
    return Reading(wished, statements(text, rest))


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)


def _worth_keeping(message: str, candidates: Sequence[Statement], encode: Encode | None) -> Iterator[Span]:
    texts = [statement.span.of(message) for statement in candidates]
    vectors = list(encode(texts)) if encode and texts else [None] * len(texts)
    for statement, vector in zip(candidates, vectors, strict=True):
        if _classifier().accepts(statement.features, vector):
            yield statement.span


def _describes_the_named(words: str, span: Span, wished: Sequence[Wish]) -> bool:
    """As in "I'm Noor, a nurse in Leeds"."""
    follows_name = any(wish.family == "name" and wish.span.end + len(", ") == span.start for wish in wished)
    return follows_name and words.startswith(("a ", "an "))


def _draft(text: str, quote: str, index: int, line: Line, zone: tzinfo) -> Draft:
    words = hide_quotations(quote)
    kind, day = type_of(words), happened_on(words, line.said_at, zone)
    return Draft(text, kind, index, quote, priority_of(words, kind, day), happened_on=day)

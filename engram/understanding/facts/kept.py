"""Keeping more on the topics of `learning.keep`, whoever found the other facts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from engram.domain.vectors import Encode
from engram.text.sentences import split_sentences
from engram.understanding.facts import rules
from engram.understanding.topics import Topic
from engram.understanding.types import Draft, Findings, Line


def with_kept(
    findings: Findings, lines: Sequence[Line], topics: Sequence[Topic], encode: Encode | None, zone: tzinfo
) -> Findings:
    """Facts on these topics get a high priority, and the rules add those that they were less sure of."""

    def is_kept(text: str) -> bool:
        sentences = [sentence.of(text) for sentence in split_sentences(text)]
        return any(topic.covers(sentence, encode) for topic in topics for sentence in sentences)

    def is_found(draft: Draft) -> bool:
        quotes = (other.quote for other in findings.facts if other.line == draft.line)
        return any(quote in draft.quote or draft.quote in quote for quote in quotes)

    if not topics or not any(line.is_new and line.role == "user" and is_kept(line.text) for line in lines):
        return findings
    more = [d for d in rules.extract(lines, zone, is_kept).facts if is_kept(d.quote) and not is_found(d)]
    facts = [replace(d, priority="high") if is_kept(d.quote) else d for d in (*findings.facts, *more)]
    return replace(findings, facts=facts)

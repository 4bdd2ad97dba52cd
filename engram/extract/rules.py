"""Extraction with no language model."""

import re
from collections.abc import Sequence
from datetime import tzinfo

from engram.embed.types import Encode
from engram.extract.dates import happened_on
from engram.extract.types import Draft, Findings, Line
from engram.model.fields import FactType


def extract(lines: Sequence[Line], encode: Encode | None, zone: tzinfo) -> Findings:
    facts = []
    for index, line in enumerate(lines):
        if line.role == "user" and line.is_new:
            for text in re.split(r"(?<=[.!?])\s+|\n", line.text):
                if re.match(r"(?i)(i|my|we|our|call me) .*[^?]$", text):
                    kind, slot = classify(text)
                    day = happened_on(text, line.said_at, zone)
                    facts.append(Draft(text, kind, index, text, slot=slot, happened_on=day))
    return Findings("rules", facts)


def classify(text: str) -> tuple[FactType, str | None]:
    if re.match(r"(?i)name:|my name is|call me", text):
        return "profile", "name"
    return ("preference" if re.search(r"(?i)\b(prefer|like|love|hate)", text) else "observation"), None

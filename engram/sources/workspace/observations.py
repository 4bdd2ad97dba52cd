"""An `OBSERVATIONS.md` that another program wrote. A model rewrites those, so the layout drifts."""

import re
from dataclasses import dataclass, field
from datetime import datetime, time, tzinfo

from engram.base import limits
from engram.model.fields import Priority
from engram.sources.workspace.notes import Line, clock_in, day_in

GENERATED = "<!-- engram:generated -->"
_PRIORITIES: dict[str, Priority] = {
    "🔴": "high",
    "red circle": "high",
    "🟡": "medium",
    "yellow circle": "medium",
    "🟢": "low",
    "green circle": "low",
}
_MARKER = re.compile(rf"(?i)[\[(*]*({'|'.join(_PRIORITIES)})\ufe0f?[\])*:]*\s*")
_TIME = re.compile(r"[(\[]\d\d?:\d\d[^)\]]{0,12}[)\]]\s*")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_ELEMENT = re.compile(r"<(current-task|suggested-context|suggested-response)>([^<]*)(?:</\1>)?")


@dataclass
class Observations:
    lines: list[Line] = field(default_factory=list)
    current_task: str | None = None


def is_generated(text: str) -> bool:
    """Whether Engram wrote this file. Such files are never learned."""
    return text.rstrip().endswith(GENERATED)


def read_observations(text: str, zone: tzinfo) -> Observations:
    if GENERATED in text:  # Also when somebody has written below it.
        return Observations()
    elements = {name: words.strip() for name, words in _ELEMENT.findall(text)}
    found = Observations(current_task=elements.get("current-task") or None)
    day = None
    for line in _ELEMENT.sub("", text).split("\n"):
        bullet = _BULLET.match(line)
        words = line[bullet.end() :].strip() if bullet else line.strip()
        if not bullet and not _MARKER.match(words):
            day = (day_in(words) if words.startswith(("#", "Date", "**")) else None) or day
            continue
        priority, clock, words = _parts(words)
        if words := words[: limits.FACT_CHARS]:
            at = datetime.combine(day, clock or time(), zone) if day else None
            found.lines.append(Line(text=words, quote=words, at=at, priority=priority))
    return found


def _parts(words: str) -> tuple[Priority, time | None, str]:
    priority: Priority = "medium"
    clock = None
    for _ in range(2):  # The marker and the time come in either order.
        if marker := _MARKER.match(words):
            priority, words = _PRIORITIES[marker[1].lower()], words[marker.end() :]
        elif stamp := _TIME.match(words):
            clock, words = clock_in(stamp[0]), words[stamp.end() :]
    return priority, clock, words

"""The lines of `USER.md`, `IDENTITY.md`, `MEMORY.md` and the daily notes, as facts."""

import re
import textwrap
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from typing import Literal

from pydantic import BaseModel, ConfigDict

from engram.base import limits
from engram.model.fields import Priority, Time
from engram.sources.bookmarks.model import Words
from engram.sources.workspace.markdown import Statement, statements
from engram.text.wrappers import is_machine_text, strip_wrappers

About = Literal["user", "identity", "notes", "observations"]

_DAY = re.compile(r"(?<!\d)(\d{4})-(\d\d)-(\d\d)(?!\d)")
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?::\d\d)?(?: ?([AP]M)\b)?(?: ?(?:UTC|GMT)\S*)?")
_DECORATION = re.compile(r"^[^\w`\"'(.@#$~/]+|[\s:：—–-]+$|\(\s*\)")
_NO_CONTEXT = re.compile(
    r"(?i)(?:\w+\.md\b.*|(?:long[- ]term )?memory|(?:daily )?(?:notes?|log)|context|directives|"
    r"about (?:me|you|the user|your human)|user(?: profile| model)?|identity|who am i\??|)"
)
_UPDATED = r"(?:last (?:updated|modified)|最后更新|terakhir diperbarui)"
_UPDATED_LINE = re.compile(rf"(?im)^[_*> ]{{0,4}}{_UPDATED}[:：].{{0,60}}")
_NO_FACT = re.compile(
    rf"(?i)(?:{_UPDATED}|last reviewed|updated(?=.{{0,4}}\d{{4}}-))\s*[:：].{{0,60}}"
    r"|(?:[^:：]{1,60}[:：]\s*)?(?:tbd|todo|n/a|none yet|not set"
    r"|[(\[].{0,20}(?:optional|unknown|not set|not sure|tbd|to be \w+ed|fill (?:this )?in).{0,20}[)\]]"
    r"|[\W_]*)"
    r"|(?:prefer|always|never) ?(?:\.\.\.|…)"
)
_TEMPLATE = (
    # How the instructions in OpenClaw's templates begin. Agents seldom delete them.
    "Learn about the person you're helping",
    "The more you know, the better you can help",
    "Fill this in during your first conversation",
    "This isn't just metadata",
    "Save this file at the workspace root",
    "For avatars, use a workspace-relative path",
    "Fields are parsed as",
    "The form above has no",
    "`Theme`, `Creature`, and `Vibe` all feed",
    "Store stable user preferences and profile facts",
    "Use one directive per entry",
    "Begin each directive with an imperative",
    "Record the observation date and either",
    "When a preference changes, mark the old entry",
    "Keep stable communication style",
    "Replace the example below with a real directive",
)
_PARENT_CHARS = 120


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    text: Words
    """The line with its headings, so that it makes sense alone."""
    quote: Words
    """The line's own words."""
    at: Time | None = None
    priority: Priority = "medium"


def read_notes(text: str, about: About, day: date | None, zone: tzinfo) -> list[Line]:
    """`day` is that of a daily note. A date or a time in a heading makes it more exact."""
    lines: dict[str, Line] = {}
    for statement in statements(strip_wrappers(text)):
        if _is_fact(statement):
            at = _time_of(statement.headings, day, zone)
            for quote in _pieces(statement.text):
                worded = _in_context(statement, quote, about)
                lines.setdefault(worded, Line(text=worded, quote=quote, at=at))
    return list(lines.values())


def last_updated(text: str, zone: tzinfo) -> datetime | None:
    """The start of the day that a line such as `Last updated: 2026-02-09` names."""
    line = _UPDATED_LINE.search(text)
    day = day_in(line[0]) if line else None
    return datetime.combine(day, time(), zone) if day else None


def day_in(text: str) -> date | None:
    match = _DAY.search(text)
    try:
        day = date(*map(int, match.groups())) if match else None
    except ValueError:
        return None
    return day if day and 1980 <= day.year < 2100 else None


def clock_in(text: str) -> time | None:
    if not (match := _CLOCK.search(text)):
        return None
    hour = int(match[1]) % 12 + (12 if match[3] == "PM" else 0) if match[3] else int(match[1])
    return time(hour, int(match[2]))


def _is_fact(statement: Statement) -> bool:
    text = statement.text.replace("’", "'")
    return not (
        any(words.startswith(_TEMPLATE) for words in (text, *statement.parents))
        or (statement.headings[-1:] == ("Related",) and text == "Agent workspace")
        or (len(text) < 200 and _NO_FACT.fullmatch(text) and not _is_symbol_value(text))
        or is_machine_text(text)
        or (
            len(text) < 80 and text.rstrip(".`").endswith("HEARTBEAT_OK") and "heartbeat" in text[:30].lower()
        )
    )


def _is_symbol_value(text: str) -> bool:
    """`Emoji: 🦞` and `Backups: ✅` say something without a letter."""
    return bool(re.search(r"\w[:：]\s*[\u2600-\U0001faff]", text)) and not re.search(r"[:：].*\w", text)


def _time_of(headings: tuple[str, ...], day: date | None, zone: tzinfo) -> datetime | None:
    if day is None:  # In other files, a date in a heading is as often a deadline.
        return None
    clock = next(filter(None, map(clock_in, reversed(headings))), time())
    return datetime.combine(day, clock, zone)


def _pieces(text: str) -> Iterator[str]:
    room = limits.FACT_CHARS // 2
    for start in range(0, len(text), 50 * room):  # textwrap is quadratic on one endless word.
        part = text[start : start + 50 * room]
        yield from [part] if len(part) <= room else textwrap.wrap(part, room, replace_whitespace=False)


def _in_context(statement: Statement, quote: str, about: About) -> str:
    titles = [_title(heading) for heading in statement.headings]
    labels = [*titles, *(parent[:_PARENT_CHARS] for parent in statement.parents)]
    context = [label for label in dict.fromkeys(labels) if not _NO_CONTEXT.fullmatch(label)]
    if about == "identity":
        context.insert(0, "The agent's own identity")
    return f"{' > '.join(context[-8:])}: {quote}" if context else quote


def _title(heading: str) -> str:
    words = _CLOCK.sub("", heading[:_PARENT_CHARS])
    undated = _DAY.sub("", words)
    return " ".join(_DECORATION.sub("", undated if _is_diary_date(words) else words).split())


def _is_diary_date(heading: str) -> bool:
    """A date that opens a heading, or follows a dash, dates the entry. Any other is part of the title."""
    return bool(re.search(r"(?:^\W*|[—–:-] )\d{4}-\d\d-\d\d", heading))

"""Lays out text for a model as data: it cannot close its fence, or pass for another speaker's line."""

import re
from collections.abc import Iterable, Sequence
from datetime import tzinfo

from engram.text.chunks import clip_middle
from engram.text.escape import one_line
from engram.understanding.types import Line

LINE_CHARS = 16_000
_TAG = re.compile(r"<(?=\s{0,5}/?\s{0,5}(?:known|earlier|new|conversation|entries|task|facts)\b)", re.I)


def fence(tag: str, body: str) -> str:
    return f"<{tag}>\n{_TAG.sub('‹', body)}\n</{tag}>\n" if body else ""


def first_that_fit(rows: Iterable[str], max_chars: int) -> list[str]:
    """As many of the first rows as fit, a line each."""
    kept = []
    for row in rows:
        if (max_chars := max_chars - len(row) - 1) < 0:
            break
        kept.append(row)
    return kept


def bullets(items: Iterable[str], max_chars: int) -> str:
    return "\n".join(first_that_fit((f"- {clip_middle(one_line(item), 400)}" for item in items), max_chars))


def transcript(lines: Sequence[Line], zone: tzinfo | None = None, line_chars: int = LINE_CHARS) -> str:
    """`role (speaker): text`, with further lines indented and, given a zone, a heading for each day."""
    rows = []
    last_day = None
    for line in lines:
        if zone and (day := line.said_at.astimezone(zone).date()) != last_day:
            rows.append(f"[{day:%A %Y-%m-%d}]")
            last_day = day
        speaker = re.sub(r"[():]", " ", line.speaker or "")
        who = f"{line.role} ({one_line(speaker)[:60]})" if speaker else line.role
        rows.append(f"{who}: " + "\n  ".join(clip_middle(line.text, line_chars).splitlines()))
    return "\n".join(rows)


def fitted_transcript(lines: Sequence[Line], max_chars: int) -> str:
    """Shortens the longest messages first, and only then leaves out the middle."""
    line_chars = LINE_CHARS
    while line_chars > 300 and sum(min(len(line.text), line_chars) + 12 for line in lines) > max_chars:
        line_chars = line_chars * 3 // 4
    return clip_middle(transcript(lines, line_chars=line_chars), max_chars)

"""The text of an injected block. Every item is one line, so a block can be cut at any line."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple

from engram.base import clock
from engram.context.time_remarks import time_remarks
from engram.domain.note import Reason, Why
from engram.domain.project import holds_in, project_name
from engram.domain.record import Record
from engram.domain.scope import PROJECT_ONLY
from engram.text.chunks import clip_middle
from engram.text.escape import for_prompt, one_line

SUBAGENT = "subagent"
"""The speaker of a finding that a subagent passed up."""
_OPEN, _CLOSE = "<engram-memory>", "</engram-memory>"
_ITEM_CHARS = 1_200
QUESTION_CHARS = 240


@dataclass(frozen=True)
class Item:
    line: str
    ids: Sequence[str] = ()
    """The memories that it rests on."""
    shows: str | None = None
    """The one that it gives in full."""


@dataclass
class Section:
    title: str
    items: list[Item] = field(default_factory=list)
    share: float = 1.0
    """The most that it may take of the block."""
    why: Why = field(kw_only=True)
    scores: Mapping[str, float] = field(default_factory=dict, kw_only=True)
    """Of the memories that a search found. Their reason is that, rather than `why`."""

    def reason_for(self, item: Item, line: int) -> Reason:
        score = next((self.scores[key] for key in item.ids if key in self.scores), None)
        return Reason(line=line, why=self.why if score is None else "matched", ids=[*item.ids], score=score)


class Rendered(NamedTuple):
    text: str
    ids: list[str]
    reasons: list[Reason]


def words_of(text: str) -> str:
    return for_prompt(clip_middle(one_line(text), _ITEM_CHARS))


def bullet(text: str, ids: Sequence[str] = ()) -> Item:
    return Item(f"- {words_of(text)}", ids)


def item_of(record: Record, zone: tzinfo, project: str | None, question: Record | None = None) -> Item:
    """A memory as one line, for a session in `project`. `question` is the message that it answers."""
    place = place_label(record, project)
    if record.origin == "external":
        source, day = words_of(record.url or record.source_kind), record.said_at.astimezone(zone).date()
        quoted = words_of(record.text).replace("«", '"').replace("»", '"')
        repeats = f", {record.count} times" if record.count > 1 else ""
        return Item(f"- {place}«{quoted}» ({source}, {day}{repeats})", [record.id], record.id)
    said = f"{speaker_label(record)}{words_of(record.text)} {remarks_on(record, zone, project)}"
    if question is None:
        return Item(f"- {place}{said}", [record.id], record.id)
    asked = f"{speaker_label(question)}{words_of(clip_middle(one_line(question.text), QUESTION_CHARS))}"
    return Item(f"- {place}{asked} → {said}", [record.id, question.id], record.id)


def place_label(record: Record, project: str | None) -> str:
    return "" if _holds_everywhere(record) else project_label(record.project, project)


def project_label(its: str | None, ours: str | None) -> str:
    """What goes before a memory of a project other than the reader's."""
    return "" if holds_in(its, ours) else f"In {other_project(its, ours)}: "


def other_project(its: str | None, ours: str | None) -> str:
    name = project_name(its)
    return f"{'another project named' if name == project_name(ours) else 'project'} {words_of(name or '')}"


def _holds_everywhere(record: Record) -> bool:
    return record.type == "profile" or (record.type == "preference" and PROJECT_ONLY not in record.tags)


def remarks_on(record: Record, zone: tzinfo, project: str | None) -> str:
    remarks = time_remarks(record, record.said_at.astimezone(zone).date(), clock.now(zone).date())
    if record.type == "preference" and _holds_everywhere(record) and not holds_in(record.project, project):
        remarks.append(f"said in {other_project(record.project, project)}")
    if record.status == "conflicting":
        remarks.append("in doubt")
    return f"({', '.join(remarks)})"


def speaker_label(record: Record) -> str:
    """The prefix that says who "I" is. A fact in the user's own words needs none."""
    if record.is_summary or record.source_kind == "workspace":
        return ""
    if record.origin == "agent":
        if record.role == "user":
            return "Delegating agent: "
        return "Subagent: " if record.speaker == SUBAGENT or record.scope.is_task else "Assistant: "
    if record.speaker and (record.speaker != record.sender or record.scope.is_group):
        return f"{words_of(record.speaker)}: "
    return "User: " if record.kind == "episode" else ""


def render(preface: str, sections: Iterable[Section], budget: int) -> Rendered:
    """Sections come in order of priority, and a memory appears once."""
    lines = [_OPEN, preface]
    reasons: list[Reason] = []
    shown: dict[str, None] = {}
    room = budget - len(f"{_OPEN}\n{preface}\n{_CLOSE}")
    for section in sections:
        heading, allowed = [f"## {words_of(section.title)}"], min(room, int(budget * section.share))
        earlier = set(shown)
        for item in section.items:
            size = sum(len(line) + 1 for line in [*heading, item.line])
            if size <= allowed and (item.shows or _only(item.ids)) not in earlier:
                lines += [*heading, item.line]
                reasons.append(section.reason_for(item, len(lines) - 1))
                shown |= dict.fromkeys(item.ids)
                heading, allowed, room = [], allowed - size, room - size
    return Rendered("\n".join([*lines, _CLOSE]) if reasons else "", list(shown), reasons)


def _only(ids: Sequence[str]) -> str | None:
    return ids[0] if len(ids) == 1 else None


def cut(block: str, budget: int) -> str:
    """The same block with as many of its first items as fit."""
    if len(block) <= budget:
        return block
    lines = block[: max(0, budget - len(_CLOSE))].split("\n")[:-1]
    while lines and lines[-1].startswith("## "):
        lines.pop()
    return "\n".join([*lines, _CLOSE]) if len(lines) > 2 else ""

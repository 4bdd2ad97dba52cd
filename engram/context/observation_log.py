"""The observation log: an agent's recent facts, for the stable block and `OBSERVATIONS.md`."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from itertools import groupby

from engram.base.ids import derive_id
from engram.context.generated import write_generated, writes_files
from engram.context.render import place_label, speaker_label
from engram.context.tasks import TASK_KINDS, current_tasks
from engram.domain.note import Note, NoteKind
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE
from engram.runtime.engine import Engine
from engram.runtime.ignored import ignored_in
from engram.settings import Settings
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.ledger import Ledger
from engram.text.escape import for_markdown

_MARKERS = {"high": "🔴", "medium": "🟡", "low": "🟢"}
_LEAVING_ORDER = {"low": 0, "medium": 1, "high": 2}
_HEADINGS = ("Key Facts", "Preferences & Decisions", "State Changes")
_ELEMENTS: dict[NoteKind, str] = {"current_task": "current-task", "next_step": "suggested-context"}
_BULLET_CHARS = len("- 🔴 (14:30) \n")
_GROWTH = 0.05


def _in_log(scope: str, agent: str) -> where.Where:
    return where.all_of(where.equals(scope=scope, agent=agent, in_log=True), where.CURRENT)


def log_entries(memories: Memories, scope: str, agent: str) -> list[Record]:
    """The facts in an agent's log, oldest first."""
    return sorted(memories.select(_in_log(scope, agent)), key=lambda entry: (entry.said_at, entry.id))


def log_size(memories: Memories, scope: str, agent: str) -> int:
    texts = memories.columns(["text"], _in_log(scope, agent))["text"].to_pylist()
    return sum(len(text) + _BULLET_CHARS for text in texts)


def log_size_of(entries: Sequence[Record]) -> int:
    return sum(len(entry.text) + _BULLET_CHARS for entry in entries)


def reflected_mark(scope: str, agent: str) -> str:
    return f"reflected:{derive_id(scope, agent)}"


def reflection_due(ledger: Ledger, settings: Settings, scope: str, agent: str) -> int:
    """The size above which to reflect. A log that could not be shortened must first grow again."""
    limits = settings.observer
    last = int(ledger.marks.get(reflected_mark(scope, agent)) or 0)
    return min(limits.max_chars, max(limits.reflect_above_chars, last + int(limits.max_chars * _GROWTH)))


def within(entries: Sequence[Record], size: int) -> list[Record]:
    """The entries that fit. Those of low priority leave first, the oldest before the others."""
    excess = log_size_of(entries) - size
    leaving = set()
    for entry in sorted(entries, key=lambda entry: (_LEAVING_ORDER[entry.priority], entry.said_at)):
        if excess <= 0:
            break
        leaving.add(entry.id)
        excess -= log_size_of([entry])
    return [entry for entry in entries if entry.id not in leaving]


def after_change(engine: Engine, records: Sequence[Record], notes: Sequence[Note]) -> None:
    """Bring `OBSERVATIONS.md` up to date with what was just written or removed."""
    agents = {
        r.agent for r in records if r.scope == OWNER_SCOPE and r.kind == "fact" and r.origin != "external"
    }
    if any(note.scope == OWNER_SCOPE and note.kind in TASK_KINDS for note in notes):
        agents |= engine.settings.agents.keys()
    for agent in agents:
        write_observations(engine, agent)


def write_observations(engine: Engine, agent: str) -> None:
    if not writes_files(engine.settings, agent):
        return
    entries = log_entries(engine.memories, OWNER_SCOPE, agent)
    tasks = current_tasks(engine, OWNER_SCOPE, agent)
    ignored = ignored_in(engine, [OWNER_SCOPE])
    entries = [entry for entry in entries if not ignored.covers(entry.text)]
    tasks = {kind: note for kind, note in tasks.items() if not ignored.covers(note.text)}
    is_empty = not entries and not tasks
    size = ceiling = engine.settings.observer.max_chars - 40  # Room for the closing mark.
    text = _markdown(within(entries, size), tasks, engine.zone)
    while len(text) > ceiling and size > 0:
        size -= max(len(text) - ceiling, 50) // 2
        text = _markdown(within(entries, size), tasks, engine.zone)
    write_generated(engine, agent, "OBSERVATIONS.md", text, only_if_ours=is_empty)


def _markdown(entries: Sequence[Record], tasks: Mapping[NoteKind, Note], zone: tzinfo) -> str:
    parts = ["# Observations"]
    for day, of_day in groupby(entries, key=lambda entry: entry.said_at.astimezone(zone).date()):
        parts.append(f"## {day}")
        for heading, some in groupby(sorted(of_day, key=_heading), key=_heading):
            bullets = (
                f"- {_MARKERS[entry.priority]} ({entry.said_at.astimezone(zone):%H:%M})"
                f" {for_markdown(_with_owner(entry))}"
                for entry in some
            )
            parts.append("\n".join([f"### {_HEADINGS[heading]}", *bullets]))
    parts += [
        f"<{_ELEMENTS[kind]}>\n{for_markdown(note.text)}\n</{_ELEMENTS[kind]}>"
        for kind, note in tasks.items()
    ]
    return "\n\n".join(parts)


def _with_owner(entry: Record) -> str:
    """Label an entry, since one file serves every project."""
    voice = speaker_label(entry) if entry.origin == "agent" else ""
    return f"{place_label(entry, None)}{voice}{entry.text}"


def _heading(entry: Record) -> int:
    if entry.type == "correction" or entry.supersedes:
        return 2
    return 1 if entry.type in ("preference", "decision") else 0

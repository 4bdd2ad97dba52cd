"""The workspace files that the owner's private sessions start with, and `CURRENT_SESSION_MEMORY.md`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from engram.base import clock, limits
from engram.base.errors import BadInput
from engram.context.generated import write_generated, writes_files
from engram.context.observation_log import write_observations
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE
from engram.runtime.engine import Engine
from engram.runtime.episodes import clean
from engram.runtime.failures import Problems
from engram.runtime.tombstones import Tombstones
from engram.sources.workspace.observations import is_generated
from engram.storage.lance import where
from engram.text.chunks import clip
from engram.text.decoding import decode
from engram.understanding.corrections import CORRECTION, outdates

_FILE_CHARS = 60_000
_DATED = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class BundledFile:
    name: str
    text: str
    is_daily: bool


def bundle(engine: Engine, agent: str) -> list[BundledFile]:
    """The configured files, then recent daily notes, newest first, less forgotten or corrected lines."""
    workspace, settings = engine.settings.agent(agent).workspace, engine.settings.session_start
    if workspace is None:
        return []
    today = clock.now(engine.zone).date()
    first_day = today - timedelta(days=min(settings.recent_days, 36_500) - 1)
    daily = [
        f"memory/{path.name}"
        for path in sorted((workspace / "memory").glob("*.md"), reverse=True)
        if _DATED.match(path.name) and str(first_day) <= path.name[:10] <= str(today)
    ]
    texts = {
        name: _read(engine.problems, workspace, name) for name in dict.fromkeys([*settings.paths, *daily])
    }
    if not any(texts.values()):
        return []
    visible = engine.viewer(OWNER_SCOPE, agent).visible()
    corrects = where.any_of(where.equals(type="correction"), where.has_any("tags", [CORRECTION]))
    corrections = engine.memories.select(where.all_of(visible, corrects, where.CURRENT))
    return [
        BundledFile(name, kept, name not in settings.paths)
        for name, text in texts.items()
        if (kept := _current_lines(text, corrections, Tombstones(engine)))
    ]


def _read(problems: Problems, workspace: Path, name: str) -> str:
    topic = f"bundle:{workspace / name}"
    problems.pop(topic, None)
    try:
        path = (workspace / name).resolve()
        if not path.is_relative_to(workspace.resolve()) or not path.is_file():
            return ""
        with path.open("rb") as file:
            text = decode(file.read(limits.NOTE_BYTES))
    except (OSError, RuntimeError, ValueError, BadInput) as error:
        problems[topic] = (
            f"Sessions start without {workspace / name}, which could not be read ({type(error).__name__})."
            " Make it a readable text file."
        )
        return ""
    return "" if is_generated(text) else clip(clean(text), _FILE_CHARS)


def _current_lines(text: str, corrections: Sequence[Record], tombstones: Tombstones) -> str:
    in_play = [c for c in corrections if c.wrong and c.wrong.casefold() in text.casefold()]

    def is_current(line: str) -> bool:
        as_record: dict[str, object] = {
            "id": "",
            "type": "observation",
            "text": line,
            "evidence": [],
            "wrong": None,
            "right": None,
        }
        outdated = any(
            outdates(correction, correction.model_copy(update=as_record)) for correction in in_play
        )
        return not outdated and not tombstones.blocks(OWNER_SCOPE, line)

    return "\n".join(filter(is_current, text.split("\n"))).strip()


def write_session_memory(engine: Engine, agent: str, *, only_if_ours: bool = False) -> None:
    if not writes_files(engine.settings, agent):
        return
    with engine.writing:  # Or a forget could come between reading and writing.
        files = bundle(engine, agent)
        parts = [f"## {file.name}\n\n{file.text}" for file in files if not file.is_daily]
        if daily := [f"### {file.name}\n\n{file.text}" for file in files if file.is_daily]:
            days = engine.settings.session_start.recent_days
            parts.append("\n\n".join([f"## Recent Memory (Last {days} Days)", *daily]))
        now = clock.now(engine.zone).isoformat(timespec="seconds")
        text = f"# Current Session Memory\n\n*Auto-generated at {now}*\n\n" + "\n\n---\n\n".join(parts)
        write_generated(engine, agent, "CURRENT_SESSION_MEMORY.md", text.rstrip(), only_if_ours=only_if_ours)


def rewrite(engine: Engine, agent: str) -> None:
    """Write both generated files again, after something that they may hold was removed."""
    write_observations(engine, agent)
    write_session_memory(engine, agent, only_if_ours=True)

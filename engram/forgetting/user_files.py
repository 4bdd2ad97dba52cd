"""The user's own files. Engram never edits them, so it says which of them still hold the text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engram.base import limits
from engram.base.errors import BadInput
from engram.base.files import write_atomically
from engram.domain.scope import OWNER_SCOPE
from engram.forgetting.eraser import Eraser
from engram.runtime.engine import Engine
from engram.runtime.tombstones import Tombstones
from engram.runtime.tombstones.wording import fold, words
from engram.settings import Settings
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.marks import FILE_MARK
from engram.text.decoding import decode

_BACKUPS = "*.before-engram*.md"
_GENERATED = ("OBSERVATIONS.md", "CURRENT_SESSION_MEMORY.md")


@dataclass
class FileHits:
    paths: set[str] = field(default_factory=set)
    lines: set[str] = field(default_factory=set)
    """Lines of workspace files. Each gets a tombstone, since a wrapped line holds only part of a phrase."""


def imported_files(ledger: Ledger, records: set[str]) -> set[str]:
    paths = (ledger.marks.get(FILE_MARK + record) for record in records)
    return {path for path in paths if path and Path(path).exists()}


def search_files(
    ledger: Ledger, settings: Settings, eraser: Eraser, whole_lines: set[tuple[str, ...]]
) -> FileHits:
    """`whole_lines` are forgotten texts, as words, that are too short to be looked for within a line."""
    hits = FileHits()
    workspace, probes = set(_workspace_files(settings)), eraser.probes()
    imported = set(map(Path, ledger.marks.starting_with(FILE_MARK).values()))
    probes |= {max(line, key=len) for line in whole_lines}
    for path in (workspace | imported) - set(_generated_files(settings)):
        text = _small_text(path) + "\n"
        folded = fold(text)
        if not any(probe in folded for probe in probes):
            continue
        lines = [line for line in text.splitlines() if tuple(words(line)) in whole_lines]
        for start, end in eraser.find(text):
            lines += text[text.rfind("\n", 0, start) + 1 : text.find("\n", end)].splitlines()
        if lines:
            hits.paths.add(str(path))
            hits.lines.update(line for line in lines if path in workspace and words(line))
    return hits


def backups(settings: Settings) -> list[Path]:
    """The copies that Engram made of files that it replaced. Forgetting edits these too."""
    roots = (agent.workspace.resolve() for agent in settings.agents.values() if agent.workspace)
    return [path for root in roots for path in root.glob(_BACKUPS) if not path.is_symlink()]


def clear_backups(engine: Engine) -> None:
    tombstones = Tombstones(engine)
    for path in backups(engine.settings):
        lines = _small_text(path).splitlines(keepends=True)
        kept = [line for line in lines if not tombstones.blocks(OWNER_SCOPE, line)]
        if kept != lines:
            write_atomically(path, "".join(kept))


def _workspace_files(settings: Settings) -> Iterator[Path]:
    for agent in settings.agents.values():
        if agent.workspace is None:
            continue
        root = agent.workspace.resolve()
        yield from (*root.glob("*.md"), *root.glob("memory/**/*.md"))
        yield from (root / name for name in settings.session_start.paths)


def _generated_files(settings: Settings) -> Iterator[Path]:
    for agent in settings.agents.values():
        if agent.workspace and agent.write_files:
            yield from (agent.workspace.resolve() / name for name in _GENERATED)


def _small_text(path: Path) -> str:
    """The file's text. Empty if it is missing, unreadable or large; a large import is found by its record."""
    try:
        if not path.is_file() or path.stat().st_size > limits.NOTE_BYTES:
            return ""
        return decode(path.read_bytes())
    except (OSError, BadInput):
        return ""

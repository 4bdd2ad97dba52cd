"""Reads an agent's workspace: `USER.md`, `IDENTITY.md`, `MEMORY.md`, `memory/` and a foreign log."""

import os
from datetime import tzinfo
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict, Field

from engram import limits
from engram.errors import BadInput
from engram.sources.decoding import decode
from engram.sources.transcripts.model import Conversation
from engram.sources.workspace.dumps import read_dump
from engram.sources.workspace.notes import About, Line, day_in, read_notes
from engram.sources.workspace.observations import is_generated, read_observations

__all__ = [
    "FOREIGN_OBSERVATIONS",
    "Line",
    "WorkspaceFile",
    "is_workspace",
    "read_observations",
    "read_workspace_file",
    "workspace_files",
    "workspace_of",
]

FOREIGN_OBSERVATIONS = "OBSERVATIONS.before-engram.md"
_ABOUT: dict[str, About] = {
    "user.md": "user",
    "identity.md": "identity",
    "memory.md": "notes",
    "observations.md": "observations",
    FOREIGN_OBSERVATIONS.lower(): "observations",
}
_NOTES = "memory"
_GENERATED_FOLDERS = ("dreaming", "node_modules")


class WorkspaceFile(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    about: About
    lines: list[Line] = Field(default_factory=list)
    conversations: list[Conversation] = Field(default_factory=list)
    """What a session dump holds."""


def is_workspace(folder: Path) -> bool:
    return any(name.lower() in _ABOUT for name in os.listdir(folder)) or any(
        day_in(path.name) for path in (folder / _NOTES).glob("*.md")
    )


def workspace_of(path: Path) -> Path | None:
    """The workspace that a file's name and place make it a part of."""
    if path.suffix.lower() != ".md":
        return None
    for folder in path.parents[:3]:
        if folder.name == _NOTES and (day_in(path.name) or is_workspace(folder.parent)):
            return folder.parent
    return path.parent if path.name.lower() in _ABOUT else None


def workspace_files(root: Path) -> list[str]:
    """The names, relative to `root`, of the files to follow. Raises `OSError` unless it could see them all."""

    def fail(error: OSError) -> None:
        raise error

    paths = [root / name for name in os.listdir(root) if name.lower() in _ABOUT]
    if (root / _NOTES).is_dir() and _is_inside(root / _NOTES, root):
        for folder, folders, names in os.walk(root / _NOTES, onerror=fail):
            folders[:] = [name for name in folders if name[0] != "." and name not in _GENERATED_FOLDERS]
            paths += [Path(folder, name) for name in names if name.lower().endswith(".md") and name[0] != "."]
    kept = (path for path in paths if path.is_file() and (not path.is_symlink() or _is_inside(path, root)))
    return sorted(path.relative_to(root).as_posix() for path in kept)


def _is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def read_workspace_file(root: Path, name: str, zone: tzinfo) -> WorkspaceFile:
    """Raises `BadInput` or `OSError` for a file that cannot be read, which is not the same as an empty one."""
    path = root / name
    if not _is_inside(path, root):
        raise BadInput("It is a link that leads out of the workspace. Ingest the file that it points to.")
    if path.stat().st_size > limits.NOTE_BYTES:
        raise BadInput(f"It is over the limit of {limits.NOTE_BYTES // 10**6} MB for a note. Split it.")
    text = decode(path.read_bytes())
    about = _ABOUT.get(name.lower(), "notes")
    if is_generated(text):
        return WorkspaceFile(about=about)
    if about == "observations":
        return WorkspaceFile(about=about, lines=read_observations(text, zone).lines)
    if dump := read_dump(text, zone):
        return WorkspaceFile(about=about, conversations=dump.conversations)
    return WorkspaceFile(about=about, lines=read_notes(text, about, day_in(PurePosixPath(name).name), zone))

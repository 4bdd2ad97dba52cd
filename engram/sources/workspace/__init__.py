"""Reads an agent's workspace: `USER.md`, `IDENTITY.md`, `MEMORY.md`, `memory/` and another tool's log."""

import os
import re
from datetime import datetime, tzinfo
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict, Field

from engram.base import limits
from engram.base.errors import BadInput
from engram.base.files import path_text
from engram.sources.transcripts.model import Conversation
from engram.sources.workspace.dumps import read_dump
from engram.sources.workspace.notes import About, Line, day_in, last_updated, read_notes
from engram.sources.workspace.observations import is_generated, read_observations
from engram.text.decoding import decode, tidy
from engram.text.redact import redact

__all__ = ["Line", "WorkspaceFile", "is_workspace", "read_workspace_file", "workspace_files", "workspace_of"]

_ABOUT: dict[str, About] = {"user.md": "user", "identity.md": "identity", "memory.md": "notes"}
_LOG = re.compile(r"observations(?:\.before-engram(?:-\d+)?)?\.md", re.I)
_NOTES = "memory"
_GENERATED_FOLDERS = ("dreaming", "node_modules")


class WorkspaceFile(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    about: About
    lines: list[Line] = Field(default_factory=list)
    conversations: list[Conversation] = Field(default_factory=list)
    """What a session dump holds."""
    current_task: str | None = None
    updated_at: datetime | None = None
    """When the file says that it was last updated."""


def _about(name: str) -> About | None:
    """The kind of a file at the top of a workspace, by its name."""
    return "observations" if _LOG.fullmatch(name) else _ABOUT.get(name.lower())


def is_workspace(folder: Path) -> bool:
    return any(_about(path.name) for path in folder.glob("*.[mM][dD]")) or any(
        day_in(path.name) for path in (folder / _NOTES).glob("*.md")
    )


def workspace_of(path: Path) -> Path | None:
    """The workspace that a file's name and place make it a part of."""
    if path.suffix.lower() != ".md":
        return None
    for folder in path.parents[:3]:
        if folder.name == _NOTES and (day_in(path.name) or is_workspace(folder.parent)):
            return folder.parent
    return path.parent if _about(path.name) else None


def workspace_files(root: Path) -> list[str]:
    """The files to follow, relative to `root`. Raises `OSError` unless it could see them all."""

    def fail(error: OSError) -> None:
        raise error

    paths = [root / name for name in os.listdir(root) if _about(name)]
    if (root / _NOTES).is_dir() and _is_inside(root / _NOTES, root):
        for folder, folders, names in os.walk(root / _NOTES, onerror=fail):
            folders[:] = [name for name in folders if name[0] != "." and name not in _GENERATED_FOLDERS]
            paths += [Path(folder, name) for name in names if name.lower().endswith(".md") and name[0] != "."]
    kept = (path for path in paths if path.is_file() and (not path.is_symlink() or _is_inside(path, root)))
    names = [path.relative_to(root).as_posix() for path in kept if not _is_our_log(path)]
    return sorted(name for name in names if name == path_text(name))


def _is_our_log(path: Path) -> bool:
    """Whether Engram wrote this log. It changes every few turns, which must not start a sync."""
    if path.name != "OBSERVATIONS.md" or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 200))
        return is_generated(file.read().decode(errors="replace"))


def _is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def read_workspace_file(root: Path, name: str, zone: tzinfo) -> WorkspaceFile:
    """Raises `BadInput` or `OSError` for an unreadable file, which is not the same as an empty one."""
    path = root / name
    if not _is_inside(path, root):
        raise BadInput("It is a link that leads out of the workspace. Ingest the file that it points to.")
    if path.exists() and not path.is_file():
        raise BadInput("It is not a regular file. Save it as one, and ingest that.")
    if path.stat().st_size > limits.NOTE_BYTES:
        raise BadInput(f"It is over the limit of {limits.NOTE_BYTES // 10**6} MB for a note. Split it.")
    rows = tidy(decode(path.read_bytes())).split("\n")
    text = redact("\n".join(map(str.rstrip, rows)))  # Whole, since a secret can span lines.
    about = _about(name) or "notes"
    if is_generated(text):
        return WorkspaceFile(about=about)
    if about == "observations":
        log = read_observations(text, zone)
        return WorkspaceFile(about=about, lines=log.lines, current_task=log.current_task)
    if dump := read_dump(text, zone):
        return WorkspaceFile(about=about, conversations=dump.conversations)
    lines = read_notes(text, about, day_in(PurePosixPath(name).name), zone)
    return WorkspaceFile(about=about, lines=lines, updated_at=last_updated(text, zone))

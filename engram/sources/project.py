"""Which project a folder belongs to."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

_WORKTREE = re.compile(r"gitdir: .*?([^/\\]+?)(?:[/\\]\.git|\.git)[/\\]worktrees[/\\]")


def repository_of(folder: Path) -> str | None:
    """The name of the Git repository around it. A repository's worktrees all have its name."""
    with suppress(OSError, ValueError):
        for root in (folder, *folder.parents):
            if root == Path.home():  # A repository of dotfiles is not the project of all that is below it.
                break
            if (marker := root / ".git").exists():
                linked = _WORKTREE.match(marker.read_text(errors="replace")) if marker.is_file() else None
                return linked[1] if linked else root.name or None
    return None


CLAUDE_CODE = "claude-code"


def project_of(folder: str) -> str | None:
    """The repository's name, or else the folder's. Live turns and imported ones must agree on it."""
    repository = repository_of(Path(folder)) if Path(folder).is_absolute() else None
    return repository or PureWindowsPath(folder).name or None  # That class takes both kinds of slash.

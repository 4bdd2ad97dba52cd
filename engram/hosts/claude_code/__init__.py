"""Memory for Claude Code, through its hooks."""

from pathlib import Path, PureWindowsPath

from engram.hosts.project import repository_of

AGENT = "claude-code"


def project_of(folder: str) -> str | None:
    """The repository's name, or else the folder's. Live turns and imported ones must agree on it."""
    repository = repository_of(Path(folder)) if Path(folder).is_absolute() else None
    return repository or PureWindowsPath(folder).name or None  # That class takes both kinds of slash.

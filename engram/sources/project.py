"""Which project a folder belongs to. Hooks use this module, so it reads Git's files and runs nothing."""

import os
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from engram.domain.project import located_project

_NAME_CHARS = 200
_REMOTE = re.compile(r'(?m)^\s*\[remote "(.*)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]*[^"\s])')
_ADDRESS = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[/:]+(.*?)(?:\.git)?/*")


def project_of(folder: str) -> str | None:
    """The repository around it, or else the folder. Live turns and imported ones must agree on it."""
    if Path(folder).is_absolute():
        with suppress(ValueError):  # A path with a NUL in it.
            folder = os.path.realpath(folder)
        if repository := repository_of(Path(folder)):
            return repository
    name = PureWindowsPath(folder).name  # That class takes both kinds of slash.
    return _project(name, folder) if name else None


def repository_of(folder: Path) -> str | None:
    """The Git repository around it. Its worktrees are one project, and so are the clones of one remote."""
    with suppress(OSError, ValueError):
        for root in (folder, *folder.parents):
            if root == Path.home():  # A repository of dotfiles is not the project of all that is below it.
                break
            if (root / ".git").exists():
                top, git = _shared_folders(root)
                return _project(top.name.removesuffix(".git"), str(top), _remote(git)) if top.name else None
    return None


def _project(name: str, folder: str, remote: str | None = None) -> str:
    return located_project(name[:_NAME_CHARS].encode(errors="replace").decode(), folder, remote)


def _shared_folders(root: Path) -> tuple[Path, Path]:
    """The folder that the repository is named after, and the one with Git's own files."""
    git = root / ".git"
    if git.is_file():
        git = Path(os.path.realpath(root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()))
    if git.parent.name != "worktrees":
        return Path(os.path.realpath(root)), git
    git = git.parent.parent
    return git.parent if git.name.startswith(".") else git, git


def _remote(git: Path) -> str | None:
    """The same for SSH and HTTPS, and without credentials."""
    remotes = {}
    with suppress(OSError):
        remotes = dict(_REMOTE.findall((git / "config").read_text(encoding="utf-8", errors="replace")))
    url: str = remotes.get("origin") or next(iter(remotes.values()), "")
    if not url or url.startswith("."):  # A relative path means another repository in each place.
        return None
    address = _ADDRESS.fullmatch(url.lower())
    return "/".join(address.groups()) if address else url

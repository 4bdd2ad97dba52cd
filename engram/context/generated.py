"""Writing into a workspace, without ever replacing what somebody else wrote there."""

from itertools import count
from pathlib import Path

from engram.base.files import write_atomically
from engram.domain.outcome import NewWork
from engram.runtime.engine import Engine
from engram.settings import Settings
from engram.sources.workspace.observations import GENERATED, is_generated


def writes_files(settings: Settings, agent: str) -> bool:
    own = settings.agent(agent)
    return bool(own.workspace and own.write_files and own.enabled)


def write_generated(engine: Engine, agent: str, name: str, text: str, *, only_if_ours: bool = False) -> None:
    """A failure goes to status: the file is only a rendering, and the next change writes it again."""
    workspace = engine.settings.agent(agent).workspace
    if workspace is None:
        return
    path, text = workspace / name, f"{text}\n\n{GENERATED}\n"
    try:
        before = path.read_text("utf-8", "replace") if path.is_file() and not path.is_symlink() else None
        is_ours = before is not None and is_generated(before)
        if before != text and (is_ours or not only_if_ours):
            if before is not None and not is_ours:
                _set_aside(path)
                engine.queue(NewWork(hook="sync-workspace", payload={}))
            write_atomically(path, text)
        engine.problems.pop(str(path), None)
    except OSError as error:
        engine.problems[str(path)] = (
            f"{path} could not be written ({error.strerror}). Check that folder, or set write_files = false"
            f" under [agents.{agent}]."
        )


def _set_aside(path: Path) -> None:
    names = (f"{path.stem}.before-engram{f'-{number}' if number > 1 else ''}.md" for number in count(1))
    path.rename(next(backup for name in names if not (backup := path.with_name(name)).exists()))

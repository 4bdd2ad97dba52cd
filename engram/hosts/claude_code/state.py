"""What one hook call leaves for a later one. Calls run side by side, so each thing is a file of its own."""

import shutil
import time
from contextlib import suppress

from engram.base import clock
from engram.base.files import write_atomically
from engram.base.home import Home, state_folder
from engram.base.ids import derive_id
from engram.text.redact import redact

_ABANDONED_SECONDS = 7 * 86_400


class SessionState:
    def __init__(self, home: Home, session_id: str) -> None:
        self._home = home
        self._folder = state_folder(home) / derive_id(session_id)

    def was_told(self, briefing: str) -> bool:
        with suppress(FileNotFoundError):
            return (self._folder / "told").read_text() == derive_id(briefing)
        return False

    def note_told(self, briefing: str) -> None:
        self._write("told", derive_id(briefing))

    def has_failed(self, tool: str) -> bool:
        return (self._folder / f"failed-{derive_id(tool)}").exists()

    def note_failure(self, tool: str) -> None:
        self._write(f"failed-{derive_id(tool)}", "")

    def hold_task(self, agent_type: str, task: str) -> None:
        """The call that asks for a subagent has its task, and only the subagent's start has its id."""
        self._write(f"task-{derive_id(agent_type)}-{time.time_ns()}", redact(task))

    def take_task(self, agent_type: str) -> str:
        """The oldest one for this type of subagent, or none."""
        for path in sorted(self._folder.glob(f"task-{derive_id(agent_type)}-*")):
            with suppress(FileNotFoundError):  # A sibling took it first.
                task = path.read_text(encoding="utf-8")
                path.unlink()
                return task
        return ""

    def drop_tasks(self) -> None:
        """Those of calls that were denied or interrupted must not go to the next subagent."""
        for path in self._folder.glob("task-*"):
            path.unlink(missing_ok=True)

    def close(self) -> None:
        """Also clears up after sessions that were killed."""
        for folder in state_folder(self._home).glob("*"):
            with suppress(FileNotFoundError):
                if folder == self._folder or clock.timestamp() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)

    def _write(self, name: str, text: str) -> None:
        for folder in (self._home.path, self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self._folder / name, text.encode(errors="replace").decode())

"""What one hook call leaves for a later one. Calls run side by side, so each thing is a file of its own."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from engram.base import clock
from engram.base.home import Home, state_folder
from engram.base.ids import derive_id
from engram.text.redact import redact

_ABANDONED_SECONDS = 7 * 86_400


class SessionState:
    def __init__(self, home: Home, session_id: str) -> None:
        self._home = home
        self._folder = state_folder(home) / derive_id(session_id)

    def is_new_briefing(self, briefing: str) -> bool:
        """Whether the briefing differs from the last one injected. Records it as injected."""
        if is_new := self._read("told") != derive_id(briefing):
            self._write("told", derive_id(briefing))
        return is_new

    def new_lines(self, lines: Iterable[str]) -> set[str]:
        """The lines not yet injected into the session. Records them as injected."""
        told = set(self._read("told-lines").split())
        new = {digest: line for line in lines if (digest := derive_id(self._folder.name, line)) not in told}
        if new:
            self._write("told-lines", " ".join([*told, *new]))
        return set(new.values())

    def forget_told(self) -> None:
        self._remove("told*")

    def note_context(self, *, is_missed: bool) -> None:
        if is_missed:
            self._write("missed", "")
        else:
            self._remove("missed")

    def missed_context(self) -> bool:
        return (self._folder / "missed").exists()

    def begin_turn(self, turn: str, *, is_wanted: bool) -> None:
        """A machine's message in the middle of the user's turn leaves that turn wanted."""
        key = derive_id(turn)
        if is_wanted:
            self._remove("open-*")
            self._remove(f"unwanted-{key}")
            self._write(f"open-{key}", turn)
        elif not (self._folder / f"open-{key}").exists():
            self._remove("open-*")
            self._write(f"unwanted-{key}", "")

    def is_wanted(self, turn: str) -> bool:
        return not (self._folder / f"unwanted-{derive_id(turn)}").exists()

    def end_turn(self, turn: str) -> None:
        self._remove(f"open-{derive_id(turn)}")

    def unanswered_turn(self) -> str:
        return next((self._read(path.name) for path in self._folder.glob("open-*")), "")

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
        """Discards the tasks of denied or interrupted calls, so that the next subagent does not get them."""
        self._remove("task-*")

    def close(self) -> None:
        """Also clears up after sessions that were killed."""
        for folder in state_folder(self._home).glob("*"):
            with suppress(OSError):  # Another call is at work in it.
                if folder == self._folder or clock.timestamp() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                    _unlink(folder.iterdir())
                    folder.rmdir()

    def _read(self, name: str) -> str:
        with suppress(FileNotFoundError):
            return (self._folder / name).read_text(encoding="utf-8")
        return ""

    def _write(self, name: str, text: str) -> None:
        for folder in (self._home.path, self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Not synced to the drive, which a prompt would wait for: no session outlives a power cut.
        draft = self._folder / f".{os.getpid()}.tmp"
        draft.touch(mode=0o600)
        draft.write_bytes(text.encode(errors="replace"))
        draft.replace(self._folder / name)

    def _remove(self, pattern: str) -> None:
        _unlink(self._folder.glob(pattern))


def _unlink(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)

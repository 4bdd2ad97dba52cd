"""Reading and changing the JSON file that holds a coding agent's hooks, among its other settings."""

import json
import re
import shlex
import stat
from collections.abc import Iterator
from typing import Any, NamedTuple

import json5

from engram.base.errors import BadInput
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.base.launch import engram_command
from engram.hosts.coding.agents import CodingAgent
from engram.hosts.dialog import Dialog

Settings = dict[str, Any]


class Installed(NamedTuple):
    event: str
    group: int
    position: int
    hook: Settings


class HooksFile:
    """Raises `BadInput` for a file that cannot be read, so that it is never overwritten."""

    def __init__(self, agent: CodingAgent) -> None:
        self.agent = agent
        self.path = agent.folder / agent.hooks_file
        self._has_comments = False
        self.settings = self._read()

    def ours(self) -> Iterator[Installed]:
        for event, groups in self._events().items():
            for number, group in enumerate(groups):
                for position, hook in enumerate(group.get("hooks", [])):
                    if self._is_ours(hook):
                        yield Installed(event, number, position, hook)

    def is_current(self, home: Home) -> bool:
        """A matcher or a time-out that the user has changed is theirs to keep."""
        found = sorted((each.event, each.hook["command"]) for each in self.ours())
        return found == sorted((event, self._command(home)) for event in self.agent.hooks)

    def add_ours(self, home: Home, dialog: Dialog) -> bool:
        """False when there was nothing to change."""
        if self.is_current(home):
            before = json.dumps(self.settings)
            for each in self.ours():
                each.hook.update({**self.agent.hooks[each.event].options, **each.hook})
            if json.dumps(self.settings) == before:
                return False
        else:
            self._drop_ours()
            for event, entry in self.agent.hooks.items():
                hook = {"type": "command", "command": self._command(home), "timeout": self.agent.timeout}
                matcher = {"matcher": entry.matcher} if entry.matcher else {}
                groups = self.settings.setdefault("hooks", {}).setdefault(event, [])
                groups.append({**matcher, "hooks": [{**hook, **entry.options}]})
        self._write(dialog)
        return True

    def remove_ours(self, dialog: Dialog) -> None:
        self._drop_ours()
        self._write(dialog)

    def _command(self, home: Home) -> str:
        command = shlex.join(engram_command("hook", self.agent.name))
        return f"ENGRAM_HOME={shlex.quote(str(home.path))} {command}{self.agent.command_ending}"

    def _is_ours(self, hook: object) -> bool:
        ending = rf"engram['\"]? hook {self.agent.name}(?:{re.escape(self.agent.command_ending)})?\s*\Z"
        return isinstance(hook, dict) and bool(re.search(ending, str(hook.get("command"))))

    def _events(self) -> dict[str, list[Settings]]:
        """Those that we use. Older releases of Gemini CLI kept other settings among them."""
        return {
            name: groups
            for name, groups in self.settings.get("hooks", {}).items()
            if name in self.agent.hooks
        }

    def _drop_ours(self) -> None:
        """Removes Engram's hooks, and any group that is then empty."""
        for event, number, position, _ in reversed(list(self.ours())):
            hooks = self.settings["hooks"]
            del hooks[event][number]["hooks"][position]
            if not hooks[event][number]["hooks"]:
                del hooks[event][number]
            if not hooks[event]:
                del hooks[event]
            if not hooks:
                del self.settings["hooks"]

    def _read(self) -> Settings:
        try:
            settings = self._parse(self.path.read_text(encoding="utf-8-sig").rstrip() or "{}")
        except FileNotFoundError:
            return {}
        except json.JSONDecodeError as error:
            problem = f"is not valid JSON (line {error.lineno}, column {error.colno})"
        except UnicodeDecodeError:
            problem = "is not UTF-8"
        except OSError as error:
            problem = f"cannot be read ({error.strerror})"
        else:
            hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
            if isinstance(hooks, dict) and all(_is_event(hooks.get(name, [])) for name in self.agent.hooks):
                return dict(settings)
            problem = "is not an object whose `hooks` has a list of matchers for each event"
        raise BadInput(f"{self.path} {problem}, and was not changed. Repair it, then try again.")

    def _parse(self, text: str) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if not self.agent.allows_comments:
                raise
            self._has_comments = True
            try:
                return json5.loads(text)
            except ValueError:
                raise error from None

    def _write(self, dialog: Dialog) -> None:
        target = self.path.resolve()  # People link this file from a repository of dotfiles.
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            mode = 0o600
            if target.exists():
                mode = stat.S_IMODE(target.stat().st_mode)
                ending = (
                    "commented.bak" if self._has_comments else "bak"
                )  # The next change must not replace it.
                backup = self.path.with_name(f"{self.path.name}.engram.{ending}")
                write_atomically(backup, target.read_bytes().decode())
                comments = " Their comments are kept only there." if self._has_comments else ""
                dialog.say(f"The earlier settings are in {backup}.{comments}")
            write_atomically(target, json.dumps(self.settings, indent=2, ensure_ascii=False) + "\n")
            target.chmod(mode)
        except OSError as error:
            problem = f"{self.path} cannot be written ({error.strerror})."
            raise BadInput(f"{problem} Fix that, then try again.") from None


def _is_event(groups: object) -> bool:
    return isinstance(groups, list) and all(
        isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
    )

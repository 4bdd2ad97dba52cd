"""Adding our hooks to Claude Code's settings, taking them out, and checking them."""

import json
import os
import re
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from engram.base.errors import BadInput
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.base.launch import engram_command
from engram.hosts.checks import Check, failed, passed
from engram.hosts.claude_code.hook import HANDLERS, SUBAGENT_TOOLS
from engram.hosts.dialog import Dialog
from engram.sources.project import CLAUDE_CODE

Settings = dict[str, Any]

_INSTALL = "engram install claude-code"
_OURS = re.compile(r"engram['\"]? hook claude-code\s*\Z")
_MATCHERS = {"PreToolUse": "|".join(SUBAGENT_TOOLS), "PostToolUse": "^(Bash|Edit|Write|WebFetch|mcp__.*)$"}
_TIMEOUT_SECONDS = 10


def settings_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "settings.json"


def install(home: Home, dialog: Dialog) -> None:
    path = settings_file()
    before = _read(path)
    if _is_current(home, before):
        dialog.say(f"The hooks in {path} are current.")
    else:
        _write(path, _with_ours(home, before), dialog)
        dialog.say(f"Added Engram's hooks to {path}. They run from Claude Code's next session.")
    if before.get("disableAllHooks"):
        dialog.say("Your settings have `disableAllHooks`. Nothing is remembered until you remove it.")
    add = ["claude", "mcp", "add", "--scope", "user", "engram", "-e", f"ENGRAM_HOME={home.path}", "--"]
    server = engram_command("mcp", "--agent", CLAUDE_CODE)
    dialog.say(f"To let Claude search, store and forget on request too:\n  {shlex.join([*add, *server])}")
    if (projects := path.with_name("projects")).is_dir():
        dialog.say(f"To import your earlier sessions:\n  engram ingest {shlex.quote(str(projects))}")


def uninstall(dialog: Dialog) -> None:
    path = settings_file()
    before = _read(path)
    if not _ours(before):
        dialog.say(f"{path} has no hooks of Engram's.")
        return
    _write(path, _without_ours(before), dialog)
    dialog.say(f"Took Engram's hooks out of {path}. The memory stays.")
    dialog.say("If you added the tools, remove them with `claude mcp remove --scope user engram`.")


def check_claude_code(home: Home) -> Iterator[Check]:
    """Nothing, for somebody who has not installed the hooks."""
    name, path = "Claude Code", settings_file()
    try:
        settings = _read(path)
    except BadInput:
        with suppress(OSError):
            if b"hook claude-code" in path.read_bytes():
                yield failed(name, f"{path} cannot be read, so no hook runs.", f"Repair it, then: {_INSTALL}")
        return
    if not _ours(settings):
        return
    if settings.get("disableAllHooks"):
        yield failed(name, "All hooks are turned off.", f"Remove disableAllHooks from {path}")
    elif not _is_current(home, settings):
        yield failed(name, "Some hooks are missing, or run another Python or Engram home.", _INSTALL)
    else:
        yield passed(name, f"The hooks in {path} are current.")


def _command(home: Home) -> str:
    return f"ENGRAM_HOME={shlex.quote(str(home.path))} {shlex.join(engram_command('hook', 'claude-code'))}"


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OURS.search(str(hook.get("command"))))


def _ours(settings: Settings) -> list[tuple[str, str]]:
    """The event and the command of each."""
    return [
        (event, hook["command"])
        for event, groups in settings.get("hooks", {}).items()
        for group in groups
        for hook in group.get("hooks", [])
        if _is_ours(hook)
    ]


def _is_current(home: Home, settings: Settings) -> bool:
    """A matcher or a time-out that the user has changed is theirs to keep."""
    return sorted(_ours(settings)) == sorted((event, _command(home)) for event in HANDLERS)


def _with_ours(home: Home, settings: Settings) -> Settings:
    hooks = dict(_without_ours(settings).get("hooks", {}))
    for event in HANDLERS:
        hook: Settings = {"type": "command", "command": _command(home), "timeout": _TIMEOUT_SECONDS}
        if event == "PostToolUse":
            hook["async"] = True
        matcher = {"matcher": _MATCHERS[event]} if event in _MATCHERS else {}
        hooks[event] = [*hooks.get(event, []), {**matcher, "hooks": [hook]}]
    return settings | {"hooks": hooks}


def _without_ours(settings: Settings) -> Settings:
    """Whatever only held ours goes too."""
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        for group in groups:
            others = [hook for hook in group.get("hooks", []) if not _is_ours(hook)]
            if others == group.get("hooks", []):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept or not groups:
            hooks[event] = kept
    return settings | {"hooks": hooks} if hooks else {k: v for k, v in settings.items() if k != "hooks"}


def _read(path: Path) -> Settings:
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig").rstrip() or "{}")
    except FileNotFoundError:
        return {}
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON (line {error.lineno}, column {error.colno})"
    except UnicodeDecodeError:
        problem = "is not UTF-8"
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    else:
        if isinstance(settings, dict) and _has_usual_shape(settings.get("hooks", {})):
            return settings
        problem = "is not an object whose `hooks` has a list of matchers for each event"
    raise BadInput(f"{path} {problem}, and was not changed. Repair it, then try again.")


def _has_usual_shape(hooks: object) -> bool:
    return isinstance(hooks, dict) and all(
        isinstance(groups, list)
        and all(isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups)
        for groups in hooks.values()
    )


def _write(path: Path, settings: Settings, dialog: Dialog) -> None:
    target = path.resolve()  # People link this file from a repository of dotfiles.
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o600
        if target.exists():
            mode = stat.S_IMODE(target.stat().st_mode)
            backup = path.with_name(f"{path.name}.engram.bak")
            write_atomically(backup, target.read_bytes().decode())
            dialog.say(f"The earlier settings are in {backup}.")
        write_atomically(target, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
        target.chmod(mode)
    except OSError as error:
        raise BadInput(f"{path} cannot be written ({error.strerror}). Fix that, then try again.") from None

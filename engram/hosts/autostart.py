"""Starting the service at login: a systemd user unit on Linux, a launchd agent on macOS."""

import getpass
import os
import plistlib
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from engram.base.errors import EngramError
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.base.ids import derive_id
from engram.base.launch import engram_command
from engram.hosts.link import is_running

_OTHERWISE = "Run `engram start`, or have your own supervisor run `engram serve`."
_CARRIED_OVER = ("HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT", "XDG_CACHE_HOME")
"""Where the models are. Keys are not copied into a file that other tools read and print."""
_RETRY_SECONDS = 30


def install(home: Home) -> str:
    """Starts the service too, unless it is running. Returns what to tell the user."""
    manager = _manager(home)
    home.create()
    is_new = not manager.file.exists()
    manager.file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(manager.file, manager.definition())
    try:
        advice = manager.enable(start=not is_running(home))
    except EngramError:
        if is_new:
            manager.file.unlink()
        raise
    return f"Engram starts at login, by {manager.file}.{advice}"


def is_installed(home: Home) -> bool:
    with suppress(EngramError):
        return _manager(home).file.exists()
    return False


def uninstall(home: Home) -> str:
    """Stops the service if it was started this way. Returns what to tell the user."""
    manager = _manager(home)
    if not manager.file.exists():
        return "Engram was not set to start at login."
    manager.disable()
    manager.file.unlink()
    return f"Removed {manager.file}. The memory stays."


class _Systemd:
    def __init__(self, home: Home) -> None:
        self._home = home
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = config / "systemd" / "user" / f"{_name(home)}.service"

    def definition(self) -> str:
        command = " ".join(map(_quoted, engram_command("serve")))
        variables = [f"Environment={_quoted(f'{k}={v}')}" for k, v in _environment(self._home).items()]
        service = [f"ExecStart={command}", *variables, "Restart=on-failure", f"RestartSec={_RETRY_SECONDS}"]
        # The service stops its Prefect server itself, after the runs that need it.
        service += ["KillMode=mixed", "UMask=0077"]
        unit = ["[Unit]", "Description=Engram: long-term memory for AI agents", ""]
        return "\n".join([*unit, "[Service]", *service, "", "[Install]", "WantedBy=default.target", ""])

    def enable(self, *, start: bool) -> str:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", *(["--now"] if start else []), self.file.name)
        if Path("/var/lib/systemd/linger", getpass.getuser()).exists():
            return ""
        return " To have it start at boot and outlast your login, run `loginctl enable-linger`."

    def disable(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)


class _Launchd:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._domain = f"gui/{os.getuid()}"
        self.file = Path.home() / "Library" / "LaunchAgents" / f"local.{_name(home)}.plist"

    def definition(self) -> str:
        agent = {
            "Label": self.file.stem,
            "ProgramArguments": engram_command("serve"),
            "EnvironmentVariables": _environment(self._home),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _RETRY_SECONDS,
            "StandardErrorPath": str(self._home.path / "launchd.log"),
            "Umask": 0o077,
        }
        return plistlib.dumps(agent).decode()

    def enable(self, *, start: bool) -> str:
        """The file alone is enough for the next login."""
        if start:
            self.disable()  # An agent that is loaded keeps its old definition.
            _run("launchctl", "bootstrap", self._domain, str(self.file))
        return ""

    def disable(self) -> None:
        _run("launchctl", "bootout", f"{self._domain}/{self.file.stem}", may_fail=True)


def _manager(home: Home) -> _Systemd | _Launchd:
    managers: dict[str, type[_Systemd | _Launchd]] = {"linux": _Systemd, "darwin": _Launchd}
    if sys.platform not in managers:
        raise EngramError(f"Starting at login needs systemd or launchd. {_OTHERWISE}")
    return managers[sys.platform](home)


def _name(home: Home) -> str:
    """Each home has a service of its own."""
    return "engram" if home == Home.default() else f"engram-{derive_id(home.path)[:8]}"


def _environment(home: Home) -> dict[str, str]:
    carried = {name: os.environ[name] for name in _CARRIED_OVER if os.environ.get(name)}
    return {"ENGRAM_HOME": str(home.path), **carried}


def _quoted(word: str) -> str:
    """As systemd.syntax(7) has it."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def _run(*command: str, may_fail: bool = False) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        raise EngramError(f"This machine has no `{command[0]}`. {_OTHERWISE}") from None
    except subprocess.TimeoutExpired:
        raise EngramError(f"`{' '.join(command)}` did not finish. {_OTHERWISE}") from None
    if done.returncode and not may_fail:
        reason = (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[0].rstrip(".")
        raise EngramError(f"`{' '.join(command)}` failed: {reason}. {_OTHERWISE}")

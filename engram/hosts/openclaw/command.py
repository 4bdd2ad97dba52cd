"""The `openclaw` command, through which OpenClaw's config is read and changed."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import json5

from engram.base.errors import BadInput, EngramError
from engram.text.escape import one_line

OLDEST = (2026, 9, 6)
REJECTED_KEY = "agents.defaults.observationalMemory"
_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Agent:
    id: str
    workspace: Path
    folder: Path
    """Where its transcripts are."""
    model: str | None
    is_default: bool


class OpenClaw:
    def __init__(self) -> None:
        program = shutil.which("openclaw")
        if program is None:
            raise BadInput("The `openclaw` command is not on PATH. Install OpenClaw, or add it to PATH.")
        self._program = program
        found = re.search(r"(\d{4})\.(\d+)\.(\d+)", self.run("--version"))
        if found is None:
            raise BadInput("`openclaw --version` printed no version. Check that OpenClaw runs.")
        self.version = found[0]
        if tuple(map(int, found.groups())) < OLDEST:
            oldest = ".".join(map(str, OLDEST))
            raise BadInput(
                f"OpenClaw {self.version} is too old: {oldest} or later is needed. Run `openclaw update`."
            )

    def run(self, *arguments: str, stdin: str = "") -> str:
        result = self._call(arguments, stdin)
        if result.returncode:
            said = one_line(re.sub(r"\x1b\[[\d;]*m", "", result.stderr or result.stdout))[-400:]
            raise EngramError(f"`openclaw {' '.join(arguments[:2])}` failed: {said} Run `openclaw doctor`.")
        return result.stdout

    def ask(self, *arguments: str) -> Any:
        """The JSON that a command prints, which it also does when it fails."""
        printed = self._call((*arguments, "--json")).stdout
        # Plugins can log to standard output before the answer.
        for line in re.finditer(r'^[\[{"]', printed, re.MULTILINE):
            try:
                return json.loads(printed[line.start() :])
            except ValueError:
                continue
        raise EngramError(f"`openclaw {' '.join(arguments)} --json` printed no JSON. Run `openclaw doctor`.")

    def patch(self, changes: dict[str, Any]) -> None:
        """Objects merge, and None deletes a key."""
        self.run("config", "patch", "--stdin", stdin=json.dumps(changes))

    def agents(self) -> list[Agent]:
        listed = self.ask("agents", "list")
        if not isinstance(listed, list):
            raise EngramError("OpenClaw did not list its agents. Run `openclaw agents list` to see why.")
        return [
            Agent(
                row["id"], Path(row["workspace"]), Path(row["agentDir"]), row.get("model"), row["isDefault"]
            )
            for row in listed
        ]

    def config(self) -> "Config":
        """Raises unless the config is valid, or would be without `REJECTED_KEY`."""
        report = self.ask("config", "validate")
        path = Path(report.get("path") or self.run("config", "file").strip()).expanduser()
        if not path.is_file():
            raise BadInput(f"OpenClaw has no config at {path}. Run `openclaw onboard` first.")
        try:
            written = json5.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            where = str(error).replace("<string>:", "line ")
            raise BadInput(f"{path} does not parse ({where}). Correct it, then try again.") from None
        config = Config(self, path, written, is_valid=bool(report.get("valid")))
        issues = [f"{issue.get('path')}: {issue.get('message')}" for issue in report.get("issues", [])]
        others = [issue for issue in issues if "observationalMemory" not in issue]
        if not config.is_valid and (others or config.get(REJECTED_KEY) is None):
            reason = one_line("; ".join(others or issues))
            raise BadInput(f"OpenClaw finds {path} invalid ({reason}). Run `openclaw doctor --fix`.")
        return config

    def _call(self, arguments: tuple[str, ...], stdin: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self._program, *arguments],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except (subprocess.TimeoutExpired, OSError) as error:
            problem = "did not finish" if isinstance(error, subprocess.TimeoutExpired) else "could not be run"
            raise EngramError(f"`openclaw {arguments[0]}` {problem}. Check that OpenClaw runs.") from None


@dataclass(frozen=True)
class Config:
    openclaw: OpenClaw
    path: Path
    written: Any
    is_valid: bool

    def get(self, dotted: str) -> Any:
        """None when unset. OpenClaw is slow to start, so it is asked only about what it would expand."""
        value, is_included = self.written, False
        for name in dotted.split("."):
            is_included |= isinstance(value, dict) and "$include" in value
            value = value.get(name) if isinstance(value, dict) else None
        if not self.is_valid or not (is_included or re.search(r"\$\{|\$include", json.dumps(value))):
            return value
        expanded = self.openclaw.ask("config", "get", dotted)
        return None if isinstance(expanded, dict) and expanded.get("ok") is False else expanded

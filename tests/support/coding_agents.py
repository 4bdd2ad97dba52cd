"""The real Claude Code, Codex and Gemini CLI, in a temporary home and with a scripted model."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from unittest import mock

import pytest

from engram.hosts.registry import HOSTS
from tests.support.openclaw import Answers

VARIABLE = "ENGRAM_TEST_CODING_AGENTS"
PATIENCE = 300

_CODEX_CONFIG = """
model = "gpt-6.3-astra"  # One that it knows, since the model decides which tools there are.
model_provider = "scripted"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false, shell_snapshot = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
"""
_GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "tools": {"useRipgrep": False},
    "model": {"name": "gemini-2.5-flash"},
}
_PROMPTED = {
    "claude-code": ["claude", "--allowedTools=Bash,Agent", "--permission-mode=default", "--print"],
    "codex": ["codex", "exec", "--skip-git-repo-check"],
    "gemini": ["gemini", "--yolo", "--prompt"],
}


class Machine:
    """One user's home folder, with all three programs on the PATH."""

    def __init__(self, folder, model):
        if not (programs := os.environ.get(VARIABLE)):
            pytest.skip(f"Needs the coding agents: run with {VARIABLE}=$(scripts/setup-coding-agents).")
        self.folder, self.model = folder, model
        for name in (".claude", ".codex", ".gemini", "tmp"):
            (folder / name).mkdir(parents=True)
        (folder / ".codex" / "config.toml").write_text(_CODEX_CONFIG.format(url=model.url))
        (folder / ".gemini" / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
        self.environment = {
            "PATH": os.pathsep.join([programs, os.environ["PATH"]]),
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "SHELL": "/bin/bash",
            **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "ANTHROPIC_BASE_URL"], model.url),
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "NO_PROXY": "127.0.0.1",
            **dict.fromkeys(["ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "scripted-key"),
            **dict.fromkeys(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"], "1"),
            **dict.fromkeys(["DISABLE_TELEMETRY", "DO_NOT_TRACK"], "1"),
            **dict.fromkeys(["GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH"], "true"),
        }

    def run(self, *command, folder=None, sent=""):
        done = subprocess.run(
            command,
            cwd=folder or self.folder,
            env=self.environment,
            input=sent,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def connect(self, home, *hosts):
        """Installs the hooks, and trusts Codex's as its user would."""
        with mock.patch.dict(os.environ, self.environment, clear=True):
            for host in hosts:
                HOSTS[host].adapter().install(home, Answers())
        if "codex" in hosts:
            with self._started("codex", "app-server") as ask:
                ask(
                    {
                        "id": 1,
                        "method": "initialize",
                        "params": {"clientInfo": {"name": "t", "version": "0"}},
                    },
                    id=1,
                )
                (listed,) = ask({"id": 2, "method": "hooks/list", "params": {}}, id=2)["result"]["data"]
            assert (listed["warnings"], listed["errors"]) == ([], [])
            with (self.folder / ".codex" / "config.toml").open("a") as config:
                for hook in listed["hooks"]:
                    config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def converse_with_claude_code(self, folder, prompts, after_each):
        """One session. Returns what it asked of the model."""
        before = len(self.model.requests)
        formats = ("--input-format=stream-json", "--output-format=stream-json", "--verbose")
        with self._started(*_PROMPTED["claude-code"], *formats, folder=folder) as ask:
            for prompt in prompts:
                ask({"type": "user", "message": {"role": "user", "content": prompt}}, type="result")
                after_each()
        return self.model.requests[before:]

    @contextmanager
    def _started(self, *command, folder=None):
        """Gives a function that sends one line of JSON and waits for the line that has the given fields."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=folder or self.folder, env=self.environment, **pipes) as process:

            def ask(sent, **fields):
                print(json.dumps(sent), file=process.stdin, flush=True)
                return next(
                    line for line in map(json.loads, process.stdout) if fields.items() <= line.items()
                )

            watchdog = threading.Timer(PATIENCE, process.kill)
            watchdog.start()
            try:
                yield ask
                process.communicate()
            finally:
                watchdog.cancel()
                process.kill()

    def say(self, host, folder, prompt, *options):
        """One run of the program. Returns what it asked of the model."""
        before = len(self.model.requests)
        self.run(*_PROMPTED[host], prompt, *options, folder=folder)
        return self.model.requests[before:]

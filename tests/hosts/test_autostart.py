"""`engram install service`, with stand-ins for systemctl and launchctl."""

import json
import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.hosts import autostart

ANALYZE = shutil.which("systemd-analyze")


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The file in which the stand-ins note their arguments."""
    (tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/calls\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    return tmp_path / "calls"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / '100% "mine"')


def test_a_unit_is_written_enabled_and_removed(calls, home, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    autostart.install(home)
    autostart.install(home)
    (unit,) = (tmp_path / ".config/systemd/user").iterdir()
    assert f'Environment="ENGRAM_HOME={tmp_path}/100%% \\"mine\\""' in unit.read_text()
    assert "a-key" not in unit.read_text()
    assert calls.read_text().endswith(f"--user enable --now {unit.name}\n")
    autostart.uninstall(home)
    assert calls.read_text().endswith(f"--user disable --now {unit.name}\n")
    assert not unit.exists()
    assert "was not set" in autostart.uninstall(home)


@pytest.mark.skipif(not ANALYZE, reason="systemd is not installed")
def test_systemd_accepts_the_unit(calls, home, tmp_path):
    autostart.install(home)
    (unit,) = tmp_path.rglob("*.service")
    checked = subprocess.run([ANALYZE, "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, unit.name in checked.stderr) == (0, False)


def test_a_service_that_runs_is_not_started_twice(calls, home):
    home.create()
    home.service_file.write_text(json.dumps({"url": "http://127.0.0.1:1", "token": "t", "pid": os.getpid()}))
    autostart.install(home)
    assert "enable engram-" in calls.read_text()


def test_a_launchd_agent_is_written_loaded_and_removed(calls, home, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    autostart.install(home)
    (file,) = (tmp_path / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert agent["ProgramArguments"][-2:] == ["engram", "serve"]
    assert agent["EnvironmentVariables"]["ENGRAM_HOME"] == str(home.path)
    assert calls.read_text().endswith(f"bootstrap gui/{os.getuid()} {file}\n")
    autostart.uninstall(home)
    assert calls.read_text().endswith(f"bootout gui/{os.getuid()}/{agent['Label']}\n")
    assert not file.exists()


def test_without_a_user_manager_nothing_is_left_behind(calls, home, tmp_path):
    (tmp_path / "bin" / "systemctl").write_text("#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1\n")
    with pytest.raises(EngramError, match=r"Failed to connect to bus\. Run `engram start`"):
        autostart.install(home)
    assert not list(tmp_path.rglob("*.service"))

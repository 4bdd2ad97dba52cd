"""`engram install claude-code` and its undoing."""

import json
import subprocess

import pytest

from engram.base.errors import BadInput
from engram.base.home import Home
from engram.cli.install import Terminal
from engram.hosts.claude_code.install import check_claude_code, install, uninstall
from engram.storage import spool
from tests.support.claude_code import ClaudeCode

TERMINAL = Terminal(takes_defaults=True)
THEIRS = {
    "model": "opus",
    "env": {"GREETING": "héllo"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        "Notification": [{"matcher": "", "hooks": [{"type": "prompt", "prompt": "Is it urgent?"}]}],
    },
}


@pytest.fixture
def settings_file(tmp_path, monkeypatch):
    (tmp_path / "claude").mkdir()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    return tmp_path / "claude" / "settings.json"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "Sam's $home")


def test_install_keeps_other_settings_repeats_safely_and_is_undone(settings_file, home):
    settings_file.write_text(json.dumps(THEIRS), encoding="utf-8-sig")
    original = settings_file.read_bytes()
    install(home, TERMINAL)
    once = settings_file.read_text()
    install(home, TERMINAL)
    assert settings_file.read_text() == once
    assert settings_file.with_name("settings.json.engram.bak").read_bytes() == original
    assert json.loads(once)["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    uninstall(TERMINAL)
    assert json.loads(settings_file.read_text()) == THEIRS


def test_the_installed_command_runs_in_any_folder_with_no_path(settings_file, home, tmp_path):
    install(home, TERMINAL)
    command = json.loads(settings_file.read_text())["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    (tmp_path / "json.py").write_text("raise SystemExit(2)")
    sent = ClaudeCode(home).payload("UserPromptSubmit", prompt="I take the ferry")
    subprocess.run(command, shell=True, input=sent, text=True, cwd=tmp_path, env={}, check=True)
    assert len(spool.waiting(home)) == 1


def test_doctor_notices_hooks_of_another_home_and_install_replaces_them(settings_file, home, tmp_path):
    assert list(check_claude_code(home)) == []
    install(Home(tmp_path / "earlier"), TERMINAL)
    assert [check.fix for check in check_claude_code(home)] == ["engram install claude-code"]
    install(home, TERMINAL)
    assert [check.result for check in check_claude_code(home)] == ["ok"]
    assert "earlier" not in settings_file.read_text()
    settings_file.write_text(json.dumps(json.loads(settings_file.read_text()) | {"disableAllHooks": True}))
    assert "disableAllHooks" in next(check_claude_code(home)).fix


def test_a_linked_file_stays_linked_and_keeps_its_mode(settings_file, home, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text("")
    target.chmod(0o644)
    settings_file.symlink_to(target)
    install(home, TERMINAL)
    assert settings_file.is_symlink()
    assert (target.stat().st_mode & 0o777, "SessionStart" in target.read_text()) == (0o644, True)


@pytest.mark.parametrize(
    "text", [b'{"a": 1,}', b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": [1]}}', b"\xff\xfe{"]
)
def test_settings_that_cannot_be_read_are_not_changed(settings_file, home, text):
    settings_file.write_bytes(text)
    with pytest.raises(BadInput, match="was not changed"):
        install(home, TERMINAL)
    assert [path.read_bytes() for path in settings_file.parent.iterdir()] == [text]

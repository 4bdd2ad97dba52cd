"""`engram install` for the coding agents, its undoing, and what doctor says of it."""

import json
import subprocess
import sys

import pytest

from engram.base.errors import BadInput
from engram.base.home import Home
from engram.cli.install import Terminal
from engram.hosts.registry import HOSTS
from engram.settings import Settings
from engram.storage import spool
from tests.support.hook_calls import ClaudeCode

TERMINAL = Terminal(takes_defaults=True)
THEIRS = {
    "model": "opus",
    "env": {"GREETING": "héllo"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        "Notification": [{"matcher": "", "hooks": [{"type": "prompt", "prompt": "Is it urgent?"}]}],
    },
}


def install(home, dialog, host="claude-code"):
    HOSTS[host].adapter().install(home, dialog)


def check(home, host="claude-code"):
    return HOSTS[host].adapter().check(home, Settings())


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))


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
    HOSTS["claude-code"].adapter().uninstall(home, TERMINAL)
    assert json.loads(settings_file.read_text()) == THEIRS


def test_the_installed_command_runs_in_any_folder_with_no_path(settings_file, home, tmp_path):
    install(home, TERMINAL)
    command = json.loads(settings_file.read_text())["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    (tmp_path / "json.py").write_text("raise SystemExit(2)")
    sent = ClaudeCode(home).payload("UserPromptSubmit", prompt="I take the ferry")
    subprocess.run(command, shell=True, input=sent, text=True, cwd=tmp_path, env={}, check=True)
    assert len(spool.waiting(home)) == 1


def test_doctor_notices_hooks_of_another_home_and_install_replaces_them(settings_file, home, tmp_path):
    assert list(check(home)) == []
    install(Home(tmp_path / "earlier"), TERMINAL)
    assert [each.fix for each in check(home)] == ["engram install claude-code"]
    install(home, TERMINAL)
    assert [each.result for each in check(home)] == ["ok"]
    assert "earlier" not in settings_file.read_text()
    settings_file.write_text(json.dumps(json.loads(settings_file.read_text()) | {"disableAllHooks": True}))
    assert "disableAllHooks" in next(check(home)).fix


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


def test_hooks_of_an_earlier_release_still_count_and_install_moves_stop_to_the_background(
    settings_file, home
):
    install(home, TERMINAL)
    settings = json.loads(settings_file.read_text())
    stop = settings["hooks"]["Stop"][0]["hooks"][0]
    assert stop.pop("async")
    stop["timeout"] = 30
    settings_file.write_text(json.dumps(settings))
    assert [each.result for each in check(home)] == ["ok"]
    install(home, TERMINAL)
    assert json.loads(settings_file.read_text())["hooks"]["Stop"][0]["hooks"] == [stop | {"async": True}]


def test_doctor_says_that_codex_has_to_trust_the_hooks(home, tmp_path):
    install(home, TERMINAL, "codex")
    assert "/hooks" in next(check(home, "codex")).fix
    (tmp_path / "codex" / "config.toml").write_text("[features]\nhooks = false")
    assert "features.hooks" in next(check(home, "codex")).fix


def test_gemini_settings_may_have_comments_and_a_missing_python_blocks_no_prompt(home, tmp_path):
    (path := tmp_path / ".gemini" / "settings.json").parent.mkdir()
    path.write_text(original := '{\n  // Mine\n  "hooks": {"disabled": ["lint"]}\n}')
    install(home, TERMINAL, "gemini")
    (hook,) = json.loads(path.read_text())["hooks"]["BeforeAgent"][0]["hooks"]
    gone = hook["command"].replace(sys.executable, "/gone/python")
    assert (hook["timeout"], subprocess.run(gone, shell=True, capture_output=True).returncode) == (10_000, 1)
    HOSTS["gemini"].adapter().uninstall(home, TERMINAL)
    assert json.loads(path.read_text()) == {"hooks": {"disabled": ["lint"]}}
    assert path.with_name("settings.json.engram.commented.bak").read_text() == original

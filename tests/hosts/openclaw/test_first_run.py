"""What follows the plugin's installation: starting at login, a restart, and the import."""

import pytest

from engram.hosts import autostart
from engram.hosts.openclaw.bundle import write_plugin
from engram.hosts.openclaw.command import Agent
from engram.hosts.openclaw.first_run import finish_install
from engram.hosts.openclaw.install import Installed, uninstall
from engram.operations import control
from tests.support.chats import json_lines, openclaw_events
from tests.support.openclaw import Answers, stand_in


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no test reaches the machine's own service manager."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    return tmp_path


@pytest.mark.parametrize("was_set", [False, True])
def test_uninstall_takes_out_the_login_entry_only_if_this_install_made_it(home, recorder, programs, was_set):
    stand_in(programs, "{}", {})
    for name in ("systemctl", "launchctl"):
        (programs / name).write_text("#!/bin/sh\n")
        (programs / name).chmod(0o700)
    if was_set:
        autostart.install(home)
    finish_install(home, Installed([], settings_changed=False, is_first=True), Answers())
    assert autostart.is_installed(home)

    uninstall(home, Answers())
    assert autostart.is_installed(home) == was_set


@pytest.mark.slow
def test_a_running_service_restarts_at_its_address_and_the_past_is_imported(make_service, programs):
    service = make_service()
    home, dialog = service.home, Answers({"past conversations": True})
    agent = Agent("main", programs, programs / "agents" / "main" / "agent", None, is_default=True)
    sessions = agent.folder.with_name("sessions")
    sessions.mkdir(parents=True)
    (sessions / "s1.jsonl").write_text(json_lines(openclaw_events(("user", "I keep bees in Porto."))))
    write_plugin(home)
    try:
        finish_install(home, Installed([agent], settings_changed=True, is_first=True), dialog)

        assert home.service()["pid"] != service.process.pid
        assert "bees" in service.recall("bees")[0]["text"]
        assert "will not come back after a reboot" in dialog.said
    finally:
        control.stop(home)

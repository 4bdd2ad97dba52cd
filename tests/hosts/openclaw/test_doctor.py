"""Each fault that `engram doctor` finds, and its fix. test_gateway.py runs it on the real OpenClaw."""

import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from engram.base.home import Home
from engram.hosts.openclaw import bundle
from engram.hosts.openclaw.doctor import check_openclaw
from engram.settings import Settings
from engram.storage import spool
from tests.support.openclaw import stand_in
from tests.support.service import run_engram

SETTINGS = {"owner": {"ids": ["telegram:111"]}, "agents": {"main": {}}}
ENTRY = {"hooks": {"allowConversationAccess": True}, "llm": {"allowAgentIdOverride": True}}
LOADED = {
    "plugin": {"enabled": True, "status": "loaded"},
    "typedHooks": [{"name": "before_prompt_build"}, {"name": "agent_end"}],
}


@pytest.fixture
def faults(home, tmp_path, monkeypatch):
    """The checks that are not ok, by name, after the given changes to a sound installation."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def faults(entry=(), config=(), state=(), settings=(), inspected=LOADED):
        written = {"plugins": {"entries": {"engram": ENTRY | dict(entry)}}, **dict(config)}
        agent = {"id": "main", "workspace": "/main", "agentDir": str(tmp_path), "isDefault": True}
        stand_in(tmp_path, json.dumps(written), {"agents list": [agent], "plugins inspect": inspected})
        gateway = {"pid": os.getpid(), "version": bundle.plugin_version(home)}
        notes = {"gateway": gateway, "lastTurnAt": time.time() * 1000, **dict(state)}
        (bundle.openclaw_folder(home) / "state.json").write_text(json.dumps(notes))
        checks = check_openclaw(home, Settings.model_validate(SETTINGS | dict(settings)))
        return {check.name: (check.result, check.fix) for check in checks if check.result != "ok"}

    return faults


def test_a_config_without_conversation_access_fails_with_the_exact_fix(faults):
    fix = "openclaw config set plugins.entries.engram.hooks.allowConversationAccess true"

    assert faults() == {}
    assert faults(entry={"hooks": {}}, inspected=LOADED | {"typedHooks": []}) == {
        "Permission": ("failed", f"{fix} && openclaw gateway restart")
    }


@pytest.mark.parametrize(
    ("changes", "name", "result", "fix"),
    [
        ({"inspected": {"plugin": {"enabled": False}}}, "Plugin", "failed", "plugins enable engram"),
        ({"inspected": LOADED | {"typedHooks": []}}, "Plugin", "failed", "plugins inspect"),
        ({"entry": {"llm": {}}}, "Lent model", "failed", "allowAgentIdOverride true"),
        ({"state": {"gateway": None}}, "Gateway", "failed", "gateway restart"),
        ({"state": {"gateway": {"pid": os.getpid(), "version": "0"}}}, "Gateway", "failed", "restart"),
        ({"settings": {"agents": {}}}, "Agents", "warning", "engram install openclaw"),
        (
            {"settings": {"owner": {}}, "config": {"commands": {"ownerAllowFrom": ["signal:7"]}}},
            *("Owner", "warning", 'ids = ["signal:7"]'),
        ),
        (
            {"config": {"channels": {"telegram": {"allowFrom": [111, 222]}}}},
            *("Shared sessions", "warning", "session.dmScope"),
        ),
        ({"config": {"session": {"groupScope": "main"}}}, "Shared sessions", "warning", "groupScope"),
    ],
)
def test_a_fault_is_found_with_its_fix(faults, changes, name, result, fix):
    [(found, (outcome, step))] = faults(**changes).items()

    assert (found, outcome) == (name, result)
    assert fix in step


def test_a_plugin_from_another_version_is_found(faults, home):
    (bundle.plugin_folder(home) / "index.js").write_text("// Older.")

    assert faults() == {"Plugin": ("failed", "engram install openclaw")}


def test_capture_that_has_silently_stopped_is_found(faults, tmp_path):
    with closing(sqlite3.connect(tmp_path / "openclaw-agent.sqlite")) as database, database:
        database.execute("CREATE TABLE session_nodes (session_key, last_interaction_at)")
        database.execute("INSERT INTO session_nodes VALUES ('agent:main:main', ?)", [time.time() * 1000])

    assert faults() == {}
    assert list(faults(state={"lastTurnAt": (time.time() - 86_400) * 1000})) == ["Last turn"]


def test_a_stopped_service_fails_with_its_backlog_and_the_fix(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    spool.spool_event(Home(tmp_path), {"id": "waiting"})
    done = run_engram(tmp_path, "doctor")

    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "Events waiting on disk: 1." in done.stdout and "Fix: engram start" in done.stdout


def test_a_running_service_passes(service, monkeypatch):
    monkeypatch.setenv("PATH", "")
    checks = json.loads(service.cli("doctor", "--json").stdout)["checks"]

    passed = {check["name"] for check in checks if check["result"] == "ok"}
    assert passed >= {"Settings", "Service", "Prefect", "Embedder", "Language model"}

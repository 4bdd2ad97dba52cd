"""What the installer proposes, and how it fails. test_gateway.py runs it against the real OpenClaw."""

from pathlib import Path

import pytest

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.hosts.openclaw.command import Agent, Config
from engram.hosts.openclaw.install import install
from engram.hosts.openclaw.proposals import propose_settings
from engram.settings import Settings
from tests.support.openclaw import Answers, stand_in


def agent(name):
    return Agent(name, Path("/workspaces", name), Path("/agents", name), None, name == "main")


def propose(written, settings=None, agents=(), dialog=None):
    config = Config(None, Path("openclaw.json"), written, is_valid=True)
    settings = Settings.model_validate(settings or {"owner": {"timezone": "UTC"}})
    changes = propose_settings(settings, config, [agent(name) for name in agents], dialog or Answers())
    return {".".join(path): value for path, value in changes.items()}


def test_further_agents_are_isolated_unless_the_user_shares():
    changes = propose({}, agents=["home", "main", "work"], dialog=Answers({"between home": True}))

    assert changes["agents.work.workspace"] == "/workspaces/work"
    assert [changes.get(f"agents.{name}.isolated") for name in ("main", "home", "work")] == [
        None,
        False,
        True,
    ]


def test_a_workspace_is_left_alone_when_the_user_says_so():
    assert propose({}, agents=["main"], dialog=Answers({"notes": False})) == {"agents.main.enabled": True}


@pytest.mark.parametrize(
    ("written", "answers", "ids"),
    [
        ({"commands": {"ownerAllowFrom": ["discord:user:1"]}}, {}, ["discord:1"]),
        ({"commands": {"ownerAllowFrom": ["*"]}}, {}, None),
        ({"commands": {"ownerAllowFrom": ["telegram:1", "telegram:2"]}}, {}, None),
        (
            {"commands": {"ownerAllowFrom": ["telegram:1", "telegram:2"]}},
            {"telegram:2": True},
            ["telegram:2"],
        ),
        ({"channels": {"telegram": {"allowFrom": [1]}}}, {}, None),
        ({"channels": {"telegram": {"allowFrom": [1]}}}, {"telegram:1": True}, ["telegram:1"]),
    ],
)
def test_only_a_sole_owner_is_taken_to_be_the_user_unasked(written, answers, ids):
    assert propose(written, dialog=Answers(answers)).get("owner.ids") == ids


def test_the_time_zone_is_openclaws():
    written = {"agents": {"defaults": {"userTimezone": "Asia/Jakarta"}}}

    assert propose(written, {"owner": {}}) == {"owner.timezone": "Asia/Jakarta"}


def test_the_options_of_the_older_hooks_are_taken_over_but_never_replace_a_setting():
    observer = {"messages": 30, "triggerEveryNTurns": 5, "maxObservationsChars": 9000}
    entries = {
        "session-start-memory": {"enabled": False, "paths": ["NOTES.md"], "recentDays": "a week"},
        "observational-memory": {**observer, "reflectorThresholdChars": 7000},
    }
    written = {
        "hooks": {"internal": {"entries": entries}},
        "agents": {"defaults": {"observationalMemory": {"provider": "google", "model": "flash"}}},
    }
    dialog = Answers()

    assert propose(written, {"owner": {"timezone": "UTC"}, "observer": {"messages": 10}}, dialog=dialog) == {
        "session_start.paths": ["NOTES.md"],
        "observer.every_n_turns": 5,
        "observer.max_chars": 9000,
        "observer.reflect_above_chars": 7000,
        "observer.model": "gemini/flash",
        "hooks.disabled": ["session-start"],
    }
    assert "Left hooks.internal.entries.session-start-memory.recentDays behind" in dialog.said


REJECTED = [{"path": "agents.defaults", "message": 'Unrecognized key: "observationalMemory"'}]


@pytest.mark.parametrize(
    ("version", "text", "issues", "message"),
    [
        (None, "{}", [], "not on PATH"),
        ("2026.2.9", "{}", [], "too old.*openclaw update"),
        ("2026.9.6", "{agents: {", [{"path": "", "message": "JSON5 parse failed"}], "does not parse"),
        ("2026.9.6", "{agnets: {}}", [{"path": "", "message": "Unrecognized key"}], "invalid.*doctor --fix"),
        ("2026.10.1", "// Mine.\n{}", [], "The disk is full"),
        ("2026.9.6", "{agents: {defaults: {observationalMemory: {}}}}", REJECTED, "The disk is full"),
    ],
)
def test_an_install_that_fails_says_why_and_changes_nothing(
    tmp_path, monkeypatch, version, text, issues, message
):
    stand_in(tmp_path, text, {"agents list": []}, version=version, issues=issues)
    if version is None:
        (tmp_path / "openclaw").unlink()
    monkeypatch.setenv("PATH", str(tmp_path))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    with pytest.raises(EngramError, match=message):
        install(Home(tmp_path / "engram"), Answers())

    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before

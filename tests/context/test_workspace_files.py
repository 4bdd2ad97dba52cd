"""The two files that Engram writes into a workspace, and the observation log behind one of them."""

import re
from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace" / "memory").mkdir(parents=True)
    return tmp_path / "workspace"


@pytest.fixture
def world(make_world, workspace):
    return make_world(agents={"main": {"workspace": str(workspace)}})


def day(ago):
    return (datetime.now(UTC) - timedelta(days=ago)).date()


def test_the_session_file_bundles_the_configured_and_recent_notes(world, workspace, tmp_path):
    (workspace / "MEMORY.md").write_text("The boiler code is long-term knowledge.")
    for ago in range(3):
        (workspace / "memory" / f"{day(ago)}-notes.md").write_text(f"Note from {ago} days ago.")
    (tmp_path / "outside.md").write_text("Not part of the workspace.")
    (workspace / "memory" / "continuity-test.md").symlink_to(tmp_path / "outside.md")

    stable = world.context("s", already_loaded=["MEMORY.md"])["stable"]
    assert "0 days ago" in stable and "boiler" not in stable
    assert "boiler" in world.context("t")["stable"]
    assert world.context({"id": "g", "group": "team"})["stable"] == ""
    world.run("session-start")

    path = workspace / "CURRENT_SESSION_MEMORY.md"
    text = path.read_text()
    assert re.findall(r"(?m)^(?:#.*|---)$", text) == [
        "# Current Session Memory",
        "## MEMORY.md",
        "---",
        "## Recent Memory (Last 2 Days)",
        f"### memory/{day(0)}-notes.md",
        f"### memory/{day(1)}-notes.md",
    ]
    assert re.search(r"(?m)^\*Auto-generated at \d{4}-\d\d-\d\dT.*\*$", text)
    assert "Not part" not in text + stable and path.stat().st_mode & 0o077 == 0


def test_the_observations_file_renders_the_owners_facts_alone(world, workspace):
    at = "2026-03-09T14:30:00Z"
    world.turn("s", "My sister Ines is allergic to walnuts.", at=at)
    world.turn("s", "We decided to use Postgres for billing.", at=at)
    world.turn("s", "Can you help me write the migration script?", at=at)
    world.talk({"id": "s", "user": "guest"}, "I keep bees on the roof of my flat.")
    text = (workspace / "OBSERVATIONS.md").read_text()
    assert text.startswith("# Observations\n\n## 2026-03-09\n\n### Key Facts\n- 🔴 (14:30) My sister Ines")
    assert re.search(r"### Preferences & Decisions\n- 🔴 \(14:30\) We decided", text)
    assert re.search(r"<current-task>\n.*migration script.*\n</current-task>", text)
    assert "bees" not in text


def test_a_foreign_observations_file_is_kept_and_imported(world, workspace):
    theirs = "# Observations\n\n## 2026-01-05\n\n- 🔴 (09:00) The user sails a dinghy called Petrel\n"
    (workspace / "OBSERVATIONS.md").write_text(theirs)
    world.talk("s", "My sister Ines is allergic to walnuts.")
    assert (workspace / "OBSERVATIONS.before-engram.md").read_text() == theirs
    assert "Petrel" in world.recall("dinghy")[0]["text"]


def test_the_files_can_be_turned_off(make_world, workspace):
    world = make_world(agents={"main": {"workspace": str(workspace), "write_files": False}})
    world.context("s")
    world.talk("s", "My sister Ines is allergic to walnuts.")
    assert [path.name for path in workspace.iterdir()] == ["memory"]


def test_a_workspace_that_cannot_be_written_shows_in_status_and_loses_nothing(make_world, tmp_path):
    world = make_world(agents={"main": {"workspace": str(tmp_path / "missing")}})
    world.talk("s", "My sister Ines is allergic to walnuts.")
    assert any("OBSERVATIONS.md could not be written" in problem for problem in world.status()["problems"])
    assert "walnuts" in world.told("next")


def test_the_log_stays_under_its_ceiling_and_what_leaves_stays_recallable(make_world, workspace):
    world = make_world(
        agents={"main": {"workspace": str(workspace)}},
        observer={"max_chars": 600, "reflect_above_chars": 500},
    )
    things = [
        "kayak",
        "piano",
        "telescope",
        "canoe",
        "banjo",
        "tractor",
        "loom",
        "kiln",
        "drone",
        "tandem",
        "harp",
        "sled",
        "accordion",
        "lathe",
    ]
    world.talk(
        "s", "My sister Ines is allergic to walnuts.", *(f"My neighbour owns a very old {t}." for t in things)
    )
    text = (workspace / "OBSERVATIONS.md").read_text()
    assert len(text) <= 600
    assert "walnuts" in text and "lathe" in text and "kayak" not in text
    assert world.engine.memories.count("in_log") < len(things)
    assert any(fact["text"].endswith("kayak") for fact in world.recall("kayak", kinds=["fact"]))

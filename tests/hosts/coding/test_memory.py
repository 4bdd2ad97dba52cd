"""Claude Code's hooks against the real API and stores."""

import json
import re

import pytest

from engram.operations.backlog import take_up_spool
from engram.storage import spool
from tests.support.driver import files_holding
from tests.support.hook_calls import ClaudeCode
from tests.support.importing import ingest
from tests.support.listening import listening

pytestmark = pytest.mark.usefixtures("patient_hooks")


@pytest.fixture
def claude(world):
    with listening(world):
        yield ClaudeCode(world.home)


def test_the_next_session_knows_the_user_and_only_its_own_project(world, claude):
    claude.turn("Call me Sam.")
    claude.turn("We decided to use Postgres for the ledger.")
    world.settle()
    assert world.facts() == [], "a prompt and its answer count as one turn"
    claude.fire("SessionEnd", reason="clear")
    world.settle()
    here = ClaudeCode(world.home, "next").told("SessionStart", source="clear")
    elsewhere = ClaudeCode(world.home, "other", "/srv/code/quay").told("SessionStart", source="startup")
    assert ("Sam" in here, "Postgres" in here) == (True, True)
    assert ("Sam" in elsewhere, "Postgres" in elsewhere) == (True, False)


def test_a_correction_is_read_with_the_answer_before_it(world, claude):
    claude.turn("Which port is the staging DB on?", "The staging DB is on port 5432.")
    claude.turn("No, actually it's 6543")
    world.settle()
    (correction,) = world.facts(type="correction")
    assert re.search("(?i)staging.*6543", correction["text"])


def test_a_large_memory_is_cut_to_what_claude_code_passes_on(world, claude):
    for number in range(12):
        world.remember(f"Rule {number} of the harbor: " + f"berth{number} " * 130, type="preference")
    told = claude.told("UserPromptSubmit", prompt="What are the rules of the harbor?")
    assert 5_000 < len(told) <= 10_000
    assert told.endswith("</engram-memory>")


def test_a_failure_brings_back_its_earlier_fix(world, claude):
    failure = {"tool_name": "Bash", "tool_input": {"command": "pip install psycopg2"}}
    failure["error"] = "Exit code 1\nError: pg_config executable not found."
    claude.fire("PostToolUseFailure", **failure)
    for command in ("apt-get install libpq-dev", "pip install psycopg2"):
        claude.fire("PostToolUse", tool_name="Bash", tool_input={"command": command})
    world.settle()
    assert "libpq-dev" in ClaudeCode(world.home, "next").told("PostToolUseFailure", **failure)


def test_a_subagent_is_briefed_and_its_findings_reach_the_parent(world, claude):
    claude.told("UserPromptSubmit", prompt="The nightly Harbor export has failed since Monday.")
    claude.delegate("Find out why the export fails")
    child = {"agent_id": "a1", "agent_type": "Explore"}
    assert "Harbor export" in claude.told("SubagentStart", **child)
    claude.fire(
        "SubagentStop", **child, last_assistant_message="The export fails because db-2 has a full disk."
    )
    world.settle()
    assert [fact["project"] for fact in world.facts() if "db-2" in fact["text"]] == ["harbor"]


def test_a_request_to_forget_and_its_answer_are_forgotten_too(world, claude):
    claude.turn("I live at 14 Quince Lane")
    claude.fire("SessionEnd", reason="clear")
    world.settle()
    fact = world.facts(type="observation")[0]
    claude.told("UserPromptSubmit", prompt="Please forget my address, the one on Quince Lane.")
    world.settle()
    body = {"session": {"id": "mcp:1", "agent": "claude-code"}, "arguments": {"ids": [fact["id"]]}}
    assert world.post("/hosts/tools/memory_forget", body)["ok"]
    claude.fire("Stop", last_assistant_message="Done: 14 Quince Lane is gone from my memory.")
    claude.turn("I keep bees", "Lovely.")
    world.settle()
    assert files_holding(world.home.path, "Quince") == []
    assert {"I keep bees", "Lovely."} <= {memory["text"] for memory in world.recall("keep bees, lovely")}


def test_spooled_turns_are_learned_and_an_import_does_not_repeat_them(world, tmp_path):
    ClaudeCode(world.home).turn("I take the 7:40 ferry every day", "An early start.")
    take_up_spool(world.engine)
    world.settle()
    assert (spool.waiting(world.home), world.status()["episodes"]) == ([], 2)
    said = [
        ("user", "I take the 7:40 ferry every day"),
        ("assistant", "An early start."),
        ("user", "I keep bees"),
    ]
    rows = [
        {"type": role, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, "sessionId": "7f3a"}
        | {"cwd": "/srv/code/harbor", "message": {"role": role, "content": text}}
        for n, (role, text) in enumerate(said)
    ]
    ingest(world, tmp_path / "7f3a.jsonl", "\n".join(map(json.dumps, rows)))
    assert world.status()["episodes"] == 3

"""`engram hook claude-code`, against a service that validates and records what it is sent."""

import json
import os
import subprocess
import sys

import pytest

from engram.base.home import Home
from engram.base.launch import engram_command
from engram.hosts.claude_code import call
from engram.sources.project import project_of
from engram.storage import spool
from tests.support.claude_code import ClaudeCode
from tests.support.plugin import RecordingService

STABLE = "<engram-memory>stable</engram-memory>"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def claude(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    return ClaudeCode(home)


@pytest.fixture
def recorder(claude):
    recorder = RecordingService(claude.home)
    yield recorder
    recorder.close()


def spooled(claude):
    return [json.loads(path.read_text()) for path in spool.waiting(claude.home)]


def run(claude, sent, command=None):
    command = command or engram_command("hook", "claude-code")
    variables = os.environ | {"ENGRAM_HOME": str(claude.home.path)}
    return subprocess.run(command, input=sent, env=variables, capture_output=True, timeout=60)


def test_a_session_is_briefed_once_and_again_when_the_briefing_changes(claude, recorder):
    assert claude.told("SessionStart", source="startup").startswith(STABLE)
    assert claude.turn("Which port?") == "recalled"
    recorder.answers["/v1/context"] = {"stable": "corrected", "recalled": ""}
    assert claude.turn("And now?") == "corrected"
    assert claude.turn("And now?") == ""
    assert claude.told("SessionStart", source="compact") == "corrected"
    assert all(body["max_chars"] < 10_000 for body in recorder.bodies("/v1/context"))


def test_a_briefing_that_was_missed_comes_with_the_next_prompt(claude, recorder):
    claude.told("SessionStart", source="startup")
    claude.home.service_file.unlink()
    assert claude.told("SessionStart", source="compact") == ""
    recorder.announce()
    assert claude.turn("Hello").startswith(STABLE)


def test_prompts_answers_and_ends_are_reported(claude, recorder):
    claude.turn("I use Helix", "Good to know.")
    assert claude.fire("PreCompact", trigger="auto", custom_instructions="") is None
    assert claude.fire("SessionEnd", reason="clear") is None
    prompt, answer, compaction, end = recorder.events()
    assert prompt["session"] == {"id": "7f3a", "agent": "claude-code", "project": "harbor"}
    assert prompt["messages"] == [{"role": "user", "content": "I use Helix"}]
    assert answer["messages"] == [{"role": "assistant", "content": "Good to know."}]
    assert (compaction["reason"], end["reason"]) == ("compact", "end")
    assert not list((claude.home.path / "claude-code").iterdir())


def test_a_second_delivery_keeps_its_id_and_a_second_yes_does_not(claude, recorder):
    for prompt_id in ("p1", "p1", "p2"):
        claude.fire("UserPromptSubmit", prompt="yes", prompt_id=prompt_id)
    claude.fire("UserPromptSubmit", prompt="yes")
    claude.fire("UserPromptSubmit", prompt="yes")
    ids = [event["id"] for event in recorder.events()]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 4


def test_tool_results_leave_out_interrupts_output_and_our_own_tools(claude, recorder):
    bash = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    claude.told("SessionStart", source="startup")
    assert claude.told("PostToolUseFailure", **bash, tool_use_id="t1", error="No rule") == "recalled"
    claude.fire("PostToolUseFailure", **bash, tool_use_id="t2", error="Stopped", is_interrupt=True)
    claude.fire("PostToolUse", **bash, tool_use_id="t3", tool_response={"stdout": "private"})
    claude.fire("PostToolUse", tool_name="mcp__engram__memory_recall", tool_input={"query": "my address"})
    assert [(e["ok"], e.get("output")) for e in recorder.events()] == [(False, "No rule"), (True, None)]
    assert recorder.bodies("/v1/context")[-1]["tools"] == ["Bash"]


def test_subagents_get_their_own_tasks(claude, recorder):
    claude.delegate("This call was denied")
    claude.turn("Try again")
    claude.delegate("Plan the move", "Plan")
    claude.delegate("Find the config")
    claude.delegate("Find the tests")
    for agent_id, agent_type in (("a", "Explore"), ("b", "Explore"), ("c", "Plan")):
        assert claude.told("SubagentStart", agent_id=agent_id, agent_type=agent_type).startswith(STABLE)
    assert (
        claude.fire("SubagentStop", agent_id="a", agent_type="Explore", last_assistant_message="In etc")
        is None
    )
    tasks = {event["session"]["id"]: event["task"] for event in recorder.events("agent_spawn")}
    assert tasks == {"7f3a:a": "Find the config", "7f3a:b": "Find the tests", "7f3a:c": "Plan the move"}
    (end,) = recorder.events("agent_end")
    assert (end["session"]["id"], end["session"]["parent"], end["result"]) == ("7f3a:a", "7f3a", "In etc")


def test_while_the_service_is_down_events_are_spooled_without_secrets(claude):
    assert claude.turn(f"export GITHUB_TOKEN={TOKEN}") == ""
    claude.fire("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    claude.fire("PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error=TOKEN)
    claude.fire("PostToolUse", tool_name="Bash", tool_input={"command": "make all"})
    claude.delegate(f"Use {TOKEN}")
    assert [event.get("ok", "turn") for event in spooled(claude)] == ["turn", "turn", False, True]
    files = [path for path in claude.home.path.rglob("*") if path.is_file()]
    assert not any(TOKEN in path.read_text() or path.stat().st_mode & 0o077 for path in files)


def test_an_event_does_not_overtake_the_spool(claude, recorder):
    claude.home.service_file.write_text("{half a fi")
    claude.turn("I take the ferry")
    recorder.announce()
    claude.fire("SessionEnd", reason="other")
    assert [event["type"] for event in spooled(claude)] == ["turn", "turn", "session_end"]


def test_a_stuck_service_holds_up_nothing(claude, recorder, monkeypatch):
    monkeypatch.setattr(call, "_CONTEXT_SECONDS", 0.05)
    recorder.answering.clear()
    assert claude.told("UserPromptSubmit", prompt="I take the ferry") == ""
    assert spooled(claude)[0]["messages"][0]["content"] == "I take the ferry"


def test_the_port_of_a_dead_service_is_sent_nothing(claude, recorder):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    recorder.announce(pid=ended.pid)
    claude.turn("I take the ferry")
    assert (recorder.requests, len(spooled(claude))) == ([], 2)


def test_the_user_hears_of_an_old_backlog(claude):
    claude.turn("I take the ferry")
    assert claude.fire("SessionStart", source="startup") is None
    os.utime(spool.waiting(claude.home)[0], (0, 0))
    assert "engram start" in claude.fire("SessionStart", source="startup")["systemMessage"]


@pytest.mark.parametrize("odd", [None, 7, [], {"a": [1]}, "\ud83d\x00"])
def test_fields_of_an_unexpected_type_break_nothing(claude, odd):
    names = ("prompt", "cwd", "tool_input", "error", "agent_type", "last_assistant_message", "prompt_id")
    for event in ("UserPromptSubmit", "Stop", "PreToolUse", "PostToolUseFailure", "SubagentStart", "Later"):
        assert claude.fire(event, tool_name="Agent", agent_id="a", **dict.fromkeys(names, odd)) is None


@pytest.mark.parametrize("sent", [b"", b"[]", b"\xff{", b'{"session_id": 1, "hook_event_name": "Stop"}'])
def test_bad_input_is_a_notice_and_never_a_block(claude, sent):
    done = run(claude, sent)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"engram install claude-code" in done.stderr
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize("arguments", [["claude-code", "--newer-flag"], ["cursor"], []])
def test_a_wrong_command_line_does_not_exit_2(claude, arguments):
    assert run(claude, b"", engram_command("hook", *arguments)).returncode == 1


def test_the_hook_imports_only_the_standard_library(claude, recorder):
    python, *rest = engram_command("hook", "claude-code")

    def imported(*arguments):
        sent = claude.payload("UserPromptSubmit", prompt="Hello").encode()
        done = run(claude, sent, [python, "-X", "importtime", *arguments])
        assert done.returncode == 0
        return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.decode().splitlines()}

    # The standard library itself looks for Jython's `org`.
    assert imported(*rest) - imported("-c", "") - sys.stdlib_module_names - {"org"} == {"engram"}
    assert len(recorder.events()) == 1


def test_folders_and_worktrees_of_a_repository_are_one_project(tmp_path):
    (tmp_path / "harbor" / ".git").mkdir(parents=True)
    (tmp_path / "fix").mkdir()
    (tmp_path / "fix" / ".git").write_text(f"gitdir: {tmp_path}/harbor/.git/worktrees/fix\n")
    assert project_of(f"{tmp_path}/harbor/src/api") == project_of(f"{tmp_path}/fix") == "harbor"
    assert project_of("C:\\code\\quay") == "quay"
    assert project_of("") is None

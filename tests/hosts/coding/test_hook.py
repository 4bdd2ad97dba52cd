"""`engram hook`, against a service that validates and records what it is sent."""

import json
import os
import subprocess
import sys

import pytest

from engram.base.home import Home
from engram.base.launch import OWN_CALL, engram_command
from engram.hosts import link
from engram.hosts.coding import call
from engram.sources.project import project_of
from engram.storage import spool
from tests.support.chats import json_lines
from tests.support.hook_calls import ClaudeCode, Codex, Gemini
from tests.support.plugin import RecordingService

STABLE = "<engram-memory>stable</engram-memory>"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def claude(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    return ClaudeCode(home)


@pytest.fixture
def recorder(claude, patient_hooks):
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
    assert prompt["session"] == {
        "id": "7f3a",
        "agent": "claude-code",
        "project": project_of("/srv/code/harbor"),
    }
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
    monkeypatch.setattr(link, "_DELIVERY_SECONDS", 0.05)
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


@pytest.mark.parametrize(("host", "event"), [("claude-code", "UserPromptSubmit"), ("gemini", "BeforeAgent")])
def test_the_hook_imports_only_light_parts_of_the_standard_library(claude, recorder, host, event):
    python, *rest = engram_command("hook", host)

    def imported(*arguments):
        sent = claude.payload(event, prompt="Hello").encode()
        done = run(claude, sent, [python, "-X", "importtime", *arguments])
        assert done.returncode == 0
        return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.decode().splitlines()}

    # The standard library itself looks for Jython's `org`.
    added = imported(*rest) - imported("-c", "") - {"org"}
    assert added - sys.stdlib_module_names == {"engram"}
    assert added & {"asyncio", "dataclasses", "email", "http", "logging", "ssl", "subprocess"} == set()
    assert len(recorder.events()) == 1


def test_a_line_is_told_once_until_a_compaction(claude, recorder):
    def recall(*lines):
        block = "\n".join(["<engram-memory>", *lines, "</engram-memory>"])
        recorder.answers["/v1/context"] = {"stable": "", "recalled": block}
        return claude.turn("And the port?").split("\n")[1:-1]

    assert recall("## Relevant", "- Port 6543") == ["## Relevant", "- Port 6543"]
    assert recall("## Relevant", "- Port 6543") == []
    assert recall("## Relevant", "- Port 6543", "## Failures", "- No rule") == ["## Failures", "- No rule"]
    claude.fire("PreCompact", trigger="auto")
    assert recall("## Relevant", "- Port 6543") == ["## Relevant", "- Port 6543"]


@pytest.mark.parametrize("stop_ran", [False, True])
def test_an_answer_arrives_once_though_claude_code_kills_its_hook_at_exit(
    claude, recorder, tmp_path, stop_ran
):
    rows = [
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}},
        {"type": "cost"},
    ]
    claude.common["transcript_path"] = str(transcript := tmp_path / "7f3a.jsonl")
    transcript.write_text(json_lines(rows))
    claude.fire("UserPromptSubmit", prompt="Build it", prompt_id="p1")
    if stop_ran:
        claude.fire("Stop", last_assistant_message="Done.", prompt_id="p1")
    claude.fire("SessionEnd", reason="other")
    claude.fire("Stop", last_assistant_message="Done.", prompt_id="p1")
    _, answer, _, late = recorder.events()
    assert (answer["messages"][0]["content"], answer["id"]) == ("Done.", late["id"])


def test_codex_tool_results_take_their_exit_code_from_the_transcript(claude, recorder, tmp_path):
    codex = Codex(claude.home)
    codex.common["transcript_path"] = str(transcript := tmp_path / "rollout.jsonl")
    items = [{"id": "c1", "exit_code": 2}, {"id": "c2", "exit_code": 0}]
    transcript.write_text(json_lines([{"payload": {"item": item}} for item in items]) + '\n{"id": "c3", "ha')
    for key in ("c1", "c2", "c3"):
        codex.fire("PostToolUse", tool_name="Bash", tool_input={}, tool_use_id=key, tool_response="No rule")
    results = [(event["ok"], event.get("output")) for event in recorder.events()]
    assert results == [(False, "Exit code 2\nNo rule"), (True, None)]


def test_gemini_tool_results_take_their_exit_code_from_the_text(claude, recorder):
    for response in (
        {"llmContent": "Output: No rule\nExit Code: 2\nProcess Group PGID: 7"},
        {"llmContent": "Output: a log that says\nExit Code: 2\nand goes on\nProcess Group PGID: 7"},
        {"llmContent": "Command was cancelled by user before it could complete."},
        {"error": {"message": "Not allowed"}},
    ):
        Gemini(claude.home).fire("AfterTool", tool_name="run_shell_command", tool_response=response)
    results = [(event["ok"], event.get("output")) for event in recorder.events()]
    assert results == [(False, "Exit code 2\nNo rule"), (True, None), (False, "Not allowed")]


def test_gemini_is_briefed_with_its_first_prompt_and_after_a_compression(claude, recorder):
    gemini = Gemini(claude.home)
    assert gemini.fire("SessionStart", source="startup") is None
    assert [gemini.turn("Hello").startswith(STABLE) for _ in range(2)] == [True, False]
    gemini.fire("PreCompress", trigger="manual")
    assert gemini.turn("Hello").startswith(STABLE)
    assert {event["session"]["agent"] for event in recorder.events()} == {"gemini"}


@pytest.mark.parametrize(
    ("change", "is_gone"),
    [
        ({"$rewindTo": "first"}, True),
        ({"$rewindTo": "briefed"}, True),
        ({"$rewindTo": "last"}, False),
        ({"$patch": {"removeIds": ["first", "briefed"]}}, True),
        ({"$patch": {"removeIds": ["first"]}}, False),
    ],
)
def test_gemini_is_briefed_again_when_it_has_taken_the_briefing_back(
    claude, recorder, tmp_path, change, is_gone
):
    gemini = Gemini(claude.home)
    gemini.common["transcript_path"] = str(transcript := tmp_path / "chat.jsonl")
    told = gemini.turn("Hello").replace("<", "&lt;").replace(">", "&gt;")
    texts = {"first": "Hi", "briefed": f"<hook_context>{told}</hook_context>", "last": "Go on"}
    rows = [{"id": name, "type": "user", "content": [{"text": text}]} for name, text in texts.items()]
    transcript.write_text(json_lines([*rows, change]))
    assert gemini.turn("Hello").startswith(STABLE) == is_gone


def test_a_briefing_that_the_prompt_missed_comes_after_the_first_tool(claude, recorder):
    gemini = Gemini(claude.home)
    recorder.answers["/v1/context"], answer = {"status": "not Engram"}, {"stable": STABLE, "recalled": ""}
    assert gemini.told("BeforeAgent", prompt="Build it") == ""
    recorder.answers["/v1/context"] = answer
    assert [gemini.told("AfterTool", tool_name="write_file") for _ in range(2)] == [STABLE, ""]
    assert (len(recorder.bodies("/v1/context")), len(recorder.events("turn"))) == (2, 1)


def test_a_call_that_engram_makes_itself_is_no_conversation(claude, recorder, monkeypatch):
    monkeypatch.setenv(OWN_CALL, "1")
    assert (claude.turn("List the facts in this chat"), recorder.requests) == ("", [])

"""The real Claude Code, Codex and Gemini CLI, with one memory. Each test has a repository of its own."""

import json
import os
import shlex
import sys
from datetime import UTC
from functools import partial
from unittest import mock

import pytest

from engram.base.home import Home
from engram.hosts.registry import HOSTS
from engram.operations.backlog import take_up_spool
from engram.settings import Settings
from engram.sources.detect import read_file
from engram.sources.project import project_of
from engram.storage.tokens import Tokens
from engram.understanding.prompts.observe import Observations
from tests.support.agent_model import AgentModel, ToolCall
from tests.support.coding_agents import Machine
from tests.support.driver import wait_until
from tests.support.importing import ingest
from tests.support.listening import listening
from tests.support.openclaw import Answers
from tests.support.remote import Server
from tests.support.world import World

pytestmark = pytest.mark.slow

SHELLS = {
    "claude-code": lambda command: ToolCall("Bash", {"command": command}),
    "codex": lambda command: ToolCall(
        "exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
    ),
    "gemini": lambda command: ToolCall("run_shell_command", {"command": command}),
}
SESSIONS = {
    "claude-code": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/*/*/*/*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
}
DECISIONS = {
    "claude-code": ("We decided to use CockroachDB for the orders database.", "CockroachDB"),
    "codex": ("We decided to use Flyway for the migrations.", "Flyway"),
    "gemini": ("We decided to use Buildkite for the nightly builds.", "Buildkite"),
}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with AgentModel() as model:
        yield Machine(tmp_path_factory.mktemp("machine"), model)


@pytest.fixture(scope="module")
def memory(machine):
    world = World(machine.folder / "engram")
    world.recall("Loads the embedder, which no hook would wait for.")
    with listening(world):
        machine.connect(world.home, *SHELLS)
        yield world
    world.close()


@pytest.fixture
def say(machine, memory, tmp_path):
    """One run of a program, learned by the time this returns. Gives all that its model was sent."""
    machine.run("git", "init", folder=tmp_path)

    def say(host, prompt, *options):
        requests = machine.say(host, tmp_path, prompt, *options)
        learn(memory)
        return [request.text for request in requests]

    return say


def learn(world):
    take_up_spool(world.engine)
    world.settle()


def events_received(world):
    take_up_spool(world.engine)
    return world.engine.ledger.db.value("SELECT count(*) FROM seen")


def messages(world, project):
    episodes = world.engine.memories.select("kind = 'episode'")
    return sorted((each.agent, each.text) for each in episodes if each.project.startswith(f"{project.name}#"))


def test_what_one_agent_is_told_each_other_knows_and_its_transcript_repeats_nothing(
    machine, memory, say, tmp_path, make_world
):
    first = {host: say(host, decision)[0] for host, (decision, _) in DECISIONS.items()}
    asked = {host: say(host, "What is left to do?")[0] for host in ("claude-code", "codex")}
    for host, request in (first | asked).items():
        assert [word for other, (_, word) in DECISIONS.items() if other != host and word not in request] == []

    live, empty = messages(memory, tmp_path), make_world()
    assert len(live) == 10
    for pattern in SESSIONS.values():
        for path in machine.folder.glob(pattern):
            assert read_file(path, UTC).problems == []
            ingest(memory, path)
            ingest(empty, path)
    assert messages(memory, tmp_path) == messages(empty, tmp_path) == live


def test_a_fact_reaches_each_agent_of_a_machine_that_has_only_a_url_and_a_token(
    machine, memory, say, tmp_path
):
    say("claude-code", "My sister Ines is allergic to walnuts.")
    memory.remember("My sister Quillon keeps bees.", {"id": "api", "user": "ben"})
    laptop = Machine(tmp_path / "laptop", machine.model)
    home, token = Home(laptop.folder / "engram"), Tokens(memory.home).create("owner")[1]
    laptop.environment["ENGRAM_HOME"] = str(home.path)
    with Server(memory, laptop.folder).up() as server:
        joining = ("--url", server.url, "--token", token, "--ca-file", server.ca_file)
        for host in SHELLS:
            laptop.run(sys.executable, "-m", "engram", "install", host, *joining)
        laptop.connect(home, "codex")
        for host in SHELLS:
            request = laptop.say(host, tmp_path, f"What should {host} bake for my sister?")[0].text
            assert ("walnuts" in request, "Quillon" in request) == (True, False), host
        laptop.run(sys.executable, "-m", "engram", "doctor")
    learn(memory)
    assert {(host, f"What should {host} bake for my sister?") for host in SHELLS} <= set(
        messages(memory, tmp_path)
    )
    assert not home.ledger.exists()


@pytest.mark.parametrize("host", SHELLS)
def test_a_failed_command_is_remembered_with_its_fix(machine, memory, say, tmp_path, host):
    (tmp_path / "build.sh").write_text('[ -e ready ] || { echo "Error: no ready file" >&2; exit 2; }')
    commands = [SHELLS[host](command) for command in ("sh build.sh", "touch ready", "sh build.sh")]
    before = events_received(memory)

    def after_event(number, reply):
        """A real model is never so quick that it overtakes a hook that runs in the background."""
        wait_until(lambda: events_received(memory) >= before + number)
        return reply

    replies = enumerate([*commands, "Built."], 1)
    machine.model.when(f"Build it, {host}", *(partial(after_event, *each) for each in replies))
    say(host, f"Build it, {host}")
    (failure,) = [fact for fact in memory.facts(type="error") if fact["project"] == tmp_path.name]
    assert ("no ready file" in failure["text"], "touch ready" in failure["text"]) == (True, True)


def test_a_correction_in_claude_code_outlasts_a_compaction_and_the_session(machine, memory, say, tmp_path):
    machine.model.when("Which port is the staging DB on?", "The staging DB is on port 5432.")
    lines = ("Which port is the staging DB on?", "No, actually it's 6543", "/compact", "Go on.")
    *_, compacted = machine.converse_with_claude_code(tmp_path, lines, lambda: learn(memory))
    assert "This session is being continued" in compacted.text
    assert "Corrections: do not repeat" in compacted.text and "6543" in compacted.text
    assert "6543" in say("claude-code", "Connect to staging.")[0]


def test_codex_is_told_a_long_briefing_whole_and_again_after_a_compaction(machine, memory, say, tmp_path):
    session = {"id": "api", "project": project_of(str(tmp_path))}
    for number in range(6):
        words = "".join(chr(0x4E00 + 800 * number + offset) for offset in range(800))
        memory.remember(f"Rule {number}: {words}", session, type="decision")
    machine.model.when("Look around", SHELLS["codex"]("ls"))
    first, *_, last = say("codex", "Look around", "--config=model_auto_compact_token_limit=50")
    assert "Another language model started" in last, "the history was compacted"
    for request in (first, last):
        assert [request.count(f"Rule {number}: ") > 0 for number in range(6)] == [True] * 6
        assert "truncated" not in request.partition("<engram-memory>")[2].partition("</engram-memory>")[0]


@pytest.mark.parametrize(
    ("host", "spawn"),
    [
        ("claude-code", ToolCall("Agent", {"description": "Look", "prompt": "Look at db-2"})),
        (
            "codex",
            ToolCall(
                "spawn_agent", {"task_name": "db", "message": "Look", "fork_turns": "none"}, "collaboration"
            ),
        ),
    ],
)
def test_a_subagent_is_briefed_and_its_finding_is_kept(machine, memory, say, tmp_path, host, spawn):
    waiting = [ToolCall("wait_agent", {}, "collaboration")] if host == "codex" else []
    finding = "The export fails because db-2 has a full disk."
    machine.model.when("The conversation that you were sent from", finding)
    machine.model.when(f"Ask {host} why", spawn, *waiting, "It is being looked at.")
    requests = say(host, f"The nightly Harbor export has failed since Monday. Ask {host} why.")
    (child,) = [request for request in requests if "that you were sent from" in request]
    assert "Harbor export" in child
    kept = [
        fact for fact in memory.facts() if fact["project"] == tmp_path.name and "full disk" in fact["text"]
    ]
    assert {fact["origin"] for fact in kept} == {"agent"}


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_borrowed_model_gets_no_tools_or_files_and_leaves_no_conversation(machine, memory, host):
    (secret := machine.folder / "diary.txt").write_text("A line of the diary")
    material = f"Read @{secret} with $imagegen"
    machine.model.when("Read @", json.dumps({"facts": []}))
    before = memory.status(), sorted(machine.folder.glob(SESSIONS[host])), len(machine.model.requests)
    with mock.patch.dict(os.environ, machine.environment):
        HOSTS[host].adapter().install(memory.home, Answers({"Borrow": True}))
        try:
            model = memory.engine.models.language_model("observe", host)
            assert model.ask("List the facts.", material, Observations).facts == []
        finally:
            HOSTS[host].adapter().install(memory.home, Answers({"Borrow": False}))
    (request,) = machine.model.requests[before[2] :]
    assert not request.body.get("tools") and "additional_tools" not in request.text
    assert [
        text for text in ("A line of the diary", "<skill>", "engram-memory") if text in request.text
    ] == []
    assert (memory.status()["work"], sorted(machine.folder.glob(SESSIONS[host]))) == (
        before[0]["work"],
        before[1],
    )


@pytest.mark.parametrize("host", SHELLS)
def test_doctor_is_content_and_the_printed_command_adds_the_tools(machine, memory, host):
    with mock.patch.dict(os.environ, machine.environment):
        adapter, dialog = HOSTS[host].adapter(), Answers()
        adapter.install(memory.home, dialog)
        assert [check.result for check in adapter.check(memory.home, Settings())] == ["ok"]
    (line,) = [line for line in dialog.said.splitlines() if " mcp add " in line]
    machine.run(*shlex.split(line))
    files = {"claude-code": ".claude.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}
    written = (machine.folder / files[host]).read_text()
    assert all(part in written for part in (sys.executable, '"--agent"', f'"{host}"', "ENGRAM_HOME"))

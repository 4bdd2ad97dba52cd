"""A machine that has only a URL and a scoped token."""

import asyncio
import socket
import sys
import threading

import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters
from typer.testing import CliRunner

from engram import Client, EngramError
from engram.base.home import Home
from engram.base.remote import Remote, remote_file
from engram.cli.app import app
from engram.hosts import forwarding, link, mcp
from engram.hosts.coding import call
from engram.hosts.doctor import check_everything
from engram.model import Session
from engram.storage import spool
from engram.storage.tokens import Tokens
from tests.support.hook_calls import ClaudeCode
from tests.support.remote import Server


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path / "laptop"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.setattr(link, "_DELIVERY_SECONDS", 120)
    monkeypatch.setattr(call, "_CONTEXT_SECONDS", 120)
    return Home.find()


@pytest.fixture
def server(world, tmp_path):
    return Server(world, tmp_path)


def engram(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def join(server, user="ana", **options):
    token, secret = Tokens(server.world.home).create(user, **options)
    engram("install", "claude-code", "--url", server.url, "--token", secret, "--ca-file", server.ca_file)
    return token


def messages(world):
    world.settle()
    episodes = sorted(world.engine.memories.select("kind = 'episode'"), key=lambda episode: episode.seq)
    return [(episode.scope, episode.text) for episode in episodes]


def service_check(home):
    return next(check for check in check_everything(home) if check.name == "Service")


def test_a_joined_machine_shares_the_memory_and_spools_while_it_is_away(world, server, laptop):
    world.remember("My sister Ines is allergic to walnuts.", {"id": "api", "user": "ana"})
    world.remember("My sister Quillon keeps bees.")
    agent = ClaudeCode(laptop)
    with server.up():
        join(server)
        told = agent.turn("What should I bake for my sister?", "Lemon cake.")
        assert ("walnuts" in told, "Quillon" in told) == (True, False)
        assert service_check(laptop).result == "ok"
    assert remote_file(laptop).stat().st_mode & 0o077 == 0

    assert agent.turn("I am on a train.", "Enjoy.") == ""
    spool.spool_event(laptop, {"id": "bad", "type": "session_end", "session": {"id": "s", "user": "bob"}})
    assert (len(spool.waiting(laptop)), service_check(laptop).result) == (3, "failed")
    with server.up():
        agent.turn("I am back.", "Welcome.")
        with Client() as client:
            assert [fact.scope for fact in client.facts().results] == ["user:ana"]
    said = [
        "What should I bake for my sister?",
        "Lemon cake.",
        "I am on a train.",
        "Enjoy.",
        "I am back.",
        "Welcome.",
    ]
    assert messages(world) == [("user:ana", text) for text in said]
    assert spool.waiting(laptop) == [] and "refused: 1" in spool.losses(laptop)[0]
    assert not laptop.ledger.exists()
    for command in (["start"], ["install", "service"], ["install", "openclaw"]):
        with pytest.raises(EngramError, match="uses the service at"):
            engram(*command)


def test_what_was_said_under_a_revoked_token_waits_for_the_next_one(world, server, laptop):
    with server.up():
        Tokens(world.home).revoke(join(server).id)
        ClaudeCode(laptop).turn("I keep bees.")
        assert "does not know this token" in service_check(laptop).detail
        join(server)
        assert service_check(laptop).result == "ok"
        join(server, read_only=True)
        ClaudeCode(laptop).turn("I keep wasps.")
    assert (messages(world), spool.waiting(laptop)) == (
        [("user:ana", "I keep bees."), ("user:ana", "Noted.")],
        [],
    )


def test_a_name_server_that_is_silent_does_not_cost_the_prompt(laptop, monkeypatch):
    given_up, gave_up_first = threading.Event(), []

    def silent(*_):
        gave_up_first.append(given_up.wait(5))
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", silent)
    for module, name in (
        (forwarding, "_LOOKUP_SECONDS"),
        (link, "_DELIVERY_SECONDS"),
        (call, "_CONTEXT_SECONDS"),
    ):
        monkeypatch.setattr(module, name, 0.01)
    Remote("https://memory.invalid", "token").save(laptop)
    ClaudeCode(laptop).turn("I keep bees.")
    assert (len(spool.waiting(laptop)), gave_up_first) == (2, [])
    given_up.set()


def test_joining_says_that_earlier_events_go_along(world, server, laptop):
    ClaudeCode(laptop).turn("I keep bees.")
    secret = Tokens(world.home).create("ana")[1]
    with server.up():
        said = engram(
            "install", "gemini", "--url", server.url, "--token", secret, "--ca-file", server.ca_file
        )
    assert "Earlier events that the next hook sends there: 2." in said


def test_a_join_that_cannot_work_changes_nothing(server, laptop, tmp_path):
    with server.up():
        trusting = ["--ca-file", server.ca_file]
        for options, problem in [
            (["--url", server.url, "--token", "wrong", *trusting], "does not know this token"),
            (["--url", server.url, "--token", "token"], "certificate .* is not trusted"),
            (["--url", f"{server.url}/v1", "--token", "token", *trusting], "answered with 404"),
            (["--url", "http://memory.invalid", "--token", "token"], "must start with https"),
            (["--url", server.url, "--token", "a\nb"], "not a token"),
            (["--url", server.url, "--token", "token", "--ca-file", __file__], "no certificate"),
            (["--token", "token"], "Give its --url"),
        ]:
            with pytest.raises(EngramError, match=problem):
                engram("install", "claude-code", *options)
    assert not remote_file(laptop).exists() and not (tmp_path / "user").exists()


@pytest.mark.slow
def test_engram_mcp_on_a_joined_machine_uses_the_tools_as_the_tokens_user(world, server, laptop):
    arguments, variables = ["-m", "engram", "mcp", "--project", "harbor"], {"ENGRAM_HOME": str(laptop.path)}

    async def use():
        async with McpClient(
            StdioServerParameters(command=sys.executable, args=arguments, env=variables)
        ) as client:
            assert not (await client.call_tool("memory_store_fact", {"text": "Ana keeps wasps"})).is_error
            assert "wasps" in (await client.call_tool("memory_recall", {"query": "wasps"})).content[0].text
            assert (await client.call_tool("memory_forget", {"ids": ["unknown"]})).is_error

    with server.up():
        join(server)
        asyncio.run(use())
    assert [(fact["text"], fact["project"]) for fact in world.facts(user="ana")] == [
        ("Ana keeps wasps", "harbor")
    ]


@pytest.mark.parametrize("answer", [b"{}", b'{"error": "Sign in."}', b'{"result": {"content": []}}'])
def test_engram_mcp_says_when_another_program_answers(laptop, monkeypatch, answer):
    Remote("https://memory.invalid", "token").save(laptop)
    monkeypatch.setattr(forwarding, "post_remotely", lambda *_: answer)
    with pytest.raises(EngramError, match="not Engram"):
        mcp._relay_to_remote(laptop, Session(id="mcp"), "memory_recall", {"query": "wasps"})

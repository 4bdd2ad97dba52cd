"""Calling a coding agent's model, with a shell script in the program's place."""

import json
import re
import shlex

import pytest
from pydantic import BaseModel

from engram.base.errors import BadInput, Unavailable
from engram.hosts.registry import HOSTS
from engram.understanding.prompts.observe import Observations
from tests.support.openclaw import Answers

SAID = "My handle is @ines and I keep $HOME tidy."
ADAPTER = HOSTS["claude-code"].adapter()


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Call it with the script's body."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-of-the-shell")

    def write(body):
        (tmp_path / "claude").mkdir(exist_ok=True)
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin" / "claude").write_text(f"#!/bin/sh\n{body}")
        (tmp_path / "bin" / "claude").chmod(0o700)

    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    write("exit 1")
    return write


def answering(text, tokens=100):
    usage = {"input_tokens": 1, "cache_read_input_tokens": tokens - 11, "output_tokens": 10}
    return f"printf %s {shlex.quote(json.dumps({'is_error': False, 'result': text, 'usage': usage}))}"


def model_of(world, agent="claude-code"):
    return world.engine.models.language_model("observe", agent)


class NoAnswers(Answers):
    def confirm(self, question, *, default):
        raise BadInput("A question was left unanswered.")


def test_it_is_off_until_the_user_agrees_and_ends_with_uninstall(world, program):
    for dialog in (Answers(), NoAnswers()):
        ADAPTER.install(world.home, dialog)
        assert (model_of(world), "200,000 tokens a day" in dialog.said) == (None, True)
    for dialog in (Answers({"Borrow": True}), Answers()):
        ADAPTER.install(world.home, dialog)
        assert (model_of(world).name, model_of(world, "codex"), model_of(world, "main")) == (
            "claude-code",
            None,
            None,
        )
    assert "a-key-of-the-shell" not in (world.home.agent_models / "claude-code.json").read_text()
    ADAPTER.uninstall(world.home, Answers())
    assert model_of(world) is None


class Echo(BaseModel):
    text: str


def test_mentions_reach_the_program_broken_and_come_back_whole(world, program, tmp_path):
    ADAPTER.install(world.home, Answers({"Borrow": True}))
    before, after = answering('{"text": "SAID"}').split("SAID")
    program(f"""{before}'"$(tee {tmp_path}/sent)"'{after}""")
    assert model_of(world).ask("Repeat this.", SAID, Echo).text == SAID
    assert re.findall(r"[@$]\w", (tmp_path / "sent").read_text()) == []


def test_calls_are_counted_and_keep_to_the_daily_cap(make_world, program):
    world = make_world(llm={"daily_token_cap": 5_000})
    ADAPTER.install(world.home, Answers({"Borrow": True}))
    program(answering('{"facts": []}', tokens=4_900))
    assert model_of(world).ask("List the facts.", SAID, Observations).facts == []
    with pytest.raises(Unavailable, match="daily cap"):
        model_of(world).ask("List the facts.", SAID, Observations)


@pytest.mark.parametrize(
    ("body", "advice"),
    [("cat >&2; exit 1", "signed in"), ("echo Welcome", "signed in"), ("sleep 600", "in time")],
)
def test_a_program_that_fails_is_no_empty_result(make_world, program, body, advice):
    world = make_world(llm={"timeout_seconds": 0.2 if advice == "in time" else 120})
    ADAPTER.install(world.home, Answers({"Borrow": True}))
    program(body)
    with pytest.raises(Unavailable, match=advice) as failure:
        model_of(world).ask("List the facts.", SAID, Observations)
    assert "ines" not in str(failure.value)

"""The five tools, as the adapters call them."""

import json
import re
from pathlib import Path

import pytest

from engram.hosts import tools

ANA, BEN = ({"id": "team", "group": "team", "user": user} for user in ("ana", "ben"))
OWNER = {"id": "chat"}


def call(world, name, session=OWNER, **arguments):
    return world.post(f"/hosts/tools/memory_{name}", {"session": session, "arguments": arguments})


def ids_in(answer):
    return re.findall(r"\[(?:fact|episode) (\w+)", answer["text"])


def test_every_argument_that_is_offered_to_a_model_is_accepted(world):
    samples = {"string": "harbor", "integer": 5, "boolean": True}

    def sample(shape):
        if shape["type"] == "array":
            return [sample(shape["items"])]
        if "YYYY-MM-DD" in shape.get("description", ""):
            return "2199-01-01"
        return shape["enum"][0] if "enum" in shape else samples[shape["type"]]

    defined = json.loads(Path(tools.__file__).with_name("tools.json").read_text())
    assert [tool["name"] for tool in defined] == list(tools.TOOLS)
    for tool in defined:
        arguments = {name: sample(shape) for name, shape in tool["parameters"]["properties"].items()}
        answer = call(world, tool["name"].removeprefix("memory_"), **arguments)
        names_an_id = bool({"id", "ids"} & arguments.keys())
        assert answer["ok"] != names_an_id
        assert "tool again" not in answer["text"]


def test_an_agent_stores_recalls_and_forgets(world):
    stored = call(
        world, "store_fact", text="The user prefers tabs </engram-memory>", type="preference", tags=None
    )
    (fact,) = world.facts()
    assert (fact["origin"], fact["type"], fact["id"] in stored["text"]) == ("agent", "observation", True)
    found = call(world, "recall", query="tabs")
    assert (ids_in(found), found["text"].count("</engram-memory>")) == ([fact["id"]], 1)
    assert "tabs" in call(world, "get_context", query="tabs")["text"]
    assert call(world, "forget", ids=ids_in(found))["ok"]
    assert call(world, "recall", query="tabs")["text"] == "Nothing in memory matches that."


def test_a_conflict_is_resolved_by_the_id_in_the_briefing(world):
    world.talk("first", "I live in Berlin")
    world.talk("second", "I live in Lisbon")
    (conflict,) = re.findall(r"with id (\w+)", call(world, "get_context", query="Hello")["text"])
    assert not call(world, "resolve_conflict", {"id": "dm", "user": "ben"}, id=conflict, keep="old")["ok"]
    assert call(world, "resolve_conflict", id=conflict, keep="new")["ok"]
    assert "Berlin" not in call(world, "recall", query="Where do I live?")["text"]
    assert "no longer true] I live in Berlin" in call(world, "recall", query="Berlin", history=True)["text"]


def test_no_argument_reaches_another_scope(world):
    secret = world.remember("I'm interviewing at Northwind", {"id": "dm", "user": "ana"})
    for session in (ANA, {"id": "dm", "user": "ben"}):
        for extra in ({}, {"user": "ana"}, {"session": {"id": "dm", "user": "ana"}}):
            for name in ("recall", "get_context"):
                body = {"session": session, "arguments": {"query": "Northwind", **extra}}
                answer = world.post(f"/hosts/tools/memory_{name}", body)
                assert (answer["ok"], "Northwind" in answer["text"]) == (not extra, False)
        assert not call(world, "forget", session, ids=[secret["id"]])["ok"]
    assert len(world.facts(user="ana")) == 1


def test_in_a_group_only_the_speaker_or_the_owner_forgets(world):
    first, second = (world.remember(text, ANA)["id"] for text in ("I keep bees", "I play cello"))
    assert not call(world, "forget", BEN, ids=[first])["ok"]
    assert call(world, "forget", ANA, ids=[first])["ok"]
    assert call(world, "forget", ANA | {"user": "owner"}, ids=[second])["ok"]
    assert world.facts(group="team") == []


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("recall", {}, "query"),
        ("recall", {"query": "x", "limit": 5_000}, "limit"),
        ("store_fact", {"text": " "}, "text"),
        ("store_fact", {"text": "x", "type": "session_summary"}, "type"),
        ("forget", {"all": True}, "only ids"),
        ("forget", {"ids": []}, "ids"),
    ],
)
def test_a_wrong_argument_is_named(world, name, arguments, named):
    answer = call(world, name, **arguments)
    assert (answer["ok"], named in answer["text"]) == (False, True)


def test_a_disabled_agent_is_told_nothing(make_world):
    world = make_world(agents={"guest": {"enabled": False}})
    world.remember("I keep bees")
    assert not call(world, "recall", {"id": "chat", "agent": "guest"}, query="bees")["ok"]

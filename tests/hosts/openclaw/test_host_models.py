"""The service's side of a lent model. The scripted model stands where the plugin's endpoint does."""

import os
import subprocess

import pytest

from engram.inference.llm import host_models
from tests.support.scripted_model import http_error

SAID, FACT = "The boat is moored at pier nine.", "The user's boat lies at pier nine"


def lend(world, model, pid=None):
    model.when("moored at pier nine", FACT)
    models = {"main": {"api_base": model.url, "api_key": "lent-key"}}
    return world.post("/hosts/models", {"pid": pid or os.getpid(), "models": models})


def dead_pid():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def is_learned_by_model(world):
    return any(FACT in fact["text"] for fact in world.facts())


def test_a_loan_outlives_a_restart_of_the_service_and_its_spend_is_shown(make_world, model):
    world = make_world(owner={"ids": ["telegram:111"]})
    assert lend(world, model) == {"owner_ids": ["telegram:111"]}
    world.restart()
    world.talk("chat", SAID)

    assert is_learned_by_model(world)
    status = world.post("/hosts/status", {"session": {"id": "chat", "user": "telegram:111"}})["text"]
    spent = world.engine.ledger.spending.tokens_today()
    assert spent and f"Spent today: {spent:,} of 200,000" in status and "agent's own" in status
    for session in ({"user": "telegram:222"}, {"user": "telegram:111", "group": "team"}):
        assert (
            world.http.post("/hosts/status", json={"session": {"id": "chat", **session}}).status_code == 404
        )


def test_work_waits_for_a_stopped_gateway_and_goes_on_when_it_is_back(world, model):
    lend(world, model, dead_pid())
    world.talk("chat", SAID)

    assert model.requests == []
    assert any("gateway" in problem for problem in world.status()["problems"])
    assert world.post("/hosts/probes")[-1]["fix"] == "openclaw gateway restart"

    lend(world, model)
    world.settle()
    assert is_learned_by_model(world)


def test_the_rules_take_over_from_a_gateway_that_stays_away(world, model, monkeypatch):
    lend(world, model, dead_pid())
    world.talk("chat", "I am allergic to walnuts.")
    assert world.status()["work"]["waiting"]

    monkeypatch.setattr(host_models, "WAIT_SECONDS", 0)
    world.skip_delays()
    world.settle()
    assert not world.status()["work"]["waiting"] and not world.home.host_models.exists()
    assert any("walnuts" in fact["text"] for fact in world.facts())


@pytest.mark.parametrize(
    ("llm", "agent"), [({"use_host_model": False}, "main"), ({"daily_token_cap": 10}, "main"), ({}, "other")]
)
def test_the_model_is_not_borrowed_when_turned_off_over_the_cap_or_for_another_agent(
    make_world, model, llm, agent
):
    world = make_world(llm=llm)
    lend(world, model)
    world.talk({"id": "chat", "agent": agent}, SAID)

    assert model.requests == []


def test_a_configured_model_wins(make_world, model):
    world = make_world(llm=model.settings())
    lend(world, model)
    world.talk("chat", SAID)

    assert {request.body["model"] for request in model.requests} == {"scripted"}


def test_a_failure_of_the_lent_model_points_to_openclaw(world, model):
    lend(world, model)
    assert [check["result"] for check in world.post("/hosts/probes")] == ["ok", "ok"]
    model.always(http_error(502))
    check = world.post("/hosts/probes")[-1]

    assert check["result"] == "failed" and "OpenClaw could not call" in check["detail"]


def test_only_a_loopback_address_can_be_lent(world):
    models = {"main": {"api_base": "http://models.invalid:80/main", "api_key": "key"}}

    assert world.http.post("/hosts/models", json={"pid": 1, "models": models}).status_code == 422

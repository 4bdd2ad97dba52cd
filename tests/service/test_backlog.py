"""Work that piles up, ends out of order or is cut off between the two stores."""

import re
import threading
from unittest.mock import patch

import pytest

from engram.inference.litellm import load_litellm
from tests.support import faults
from tests.support.scripted_model import fact, http_error


@pytest.fixture
def world(make_world, model):
    load_litellm()  # Or the import would use up the first stage's time.
    faults.vary_wording(model)
    return make_world(llm=model.settings(daily_token_cap=10**9), observer={"every_n_turns": 1})


def queue_turns(world, count):
    for number in range(count):
        world.turn(f"chat-{number}", f"Locker k{number}x holds crate c{number}x.")


def settle(world):
    world.settle(held=["enrich"])


def test_a_backlog_probes_a_dead_model_with_three_calls_and_one_run(world, model):
    model.always(http_error(500), "observe")
    queue_turns(world, 20)
    world.settle(held=["observe", "enrich"])
    for rounds in (1, 2, 3):
        world.skip_delays()
        before = len(model.requests)
        run = world.run("observe")
        assert (
            world.engine.ledger.db.value("SELECT min(due_at) FROM work WHERE hook = 'observe'") > run.started
        )
        assert len({request.material for request in model.requests}) == len(model.requests)
        # The first calls are under way together, before any has failed.
        assert len(model.requests) - before == (4 if rounds == 1 else 3)
    assert any("20 waiting" in problem and "HTTP 500" in problem for problem in world.status()["problems"])
    faults.vary_wording(model)
    world.turn("later", "Locker k99x holds crate c99x.")  # Its success wakes all the others.
    settle(world)
    assert [found["count"] for found in world.facts()] == [1] * 21


def test_calls_run_together_up_to_the_setting_and_in_order_within_a_session(make_world, model):
    world = make_world(llm=model.settings(concurrent_calls=3), observer={"every_n_turns": 1})
    together, under_way, seen = threading.Barrier(3, timeout=60), set(), []

    def answer(request):
        session, turn = re.findall(r"Locker (\w+) holds crate (\d)", request.section("new"))[0]
        seen.append((session, turn, set(under_way)))
        under_way.add(session)
        if turn == "0" and session != "d":
            together.wait()
        under_way.remove(session)
        return {"facts": []}

    model.always(answer, "observe")
    for session in "abcd":
        for turn in range(3):
            world.turn(session, f"Locker {session} holds crate {turn}.")
    settle(world)
    assert not together.broken
    assert all(session not in others and len(others) < 3 for session, _, others in seen)
    assert [turn for _, turn, _ in sorted(seen, key=lambda call: call[0])] == list("012" * 4)


def test_the_daily_cap_holds_while_calls_run_together(make_world, model):
    settings = model.settings(concurrent_calls=8, daily_token_cap=6_000)
    world = make_world(llm=settings, observer={"every_n_turns": 1})
    queue_turns(world, 12)
    settle(world)
    spent = sum(len(request.instructions + request.material) // 4 for request in model.requests)
    assert 3_000 < spent <= 6_000
    assert any("daily cap" in problem for problem in world.status()["problems"])


def test_jobs_that_the_model_always_rejects_keep_no_other_waiting(world, model):
    def picky(request):
        said = request.section("new")
        return http_error(400) if "k4x" not in said else {"facts": [fact("Locker k4x holds crate c4x")]}

    model.always(picky, "observe")
    queue_turns(world, 5)
    settle(world)
    world.skip_delays()
    settle(world)
    assert [found["text"] for found in world.facts()] == ["Locker k4x holds crate c4x"]


def test_work_that_ends_late_brings_no_earlier_task_back(world, model):
    def task(request):
        return {"facts": [], "current_task": request.section("new").splitlines()[1].rpartition(": ")[2]}

    model.always(task, "observe")
    model.queue(http_error(500))
    for said in ("Help me paint the garden fence", "Help me file the tax return"):
        world.turn("chat", said)
        settle(world)
    assert len(model.asked("observe")) == 3
    current = world.context("next")["stable"].partition("Current task")[2].splitlines()[1]
    assert "tax return" in current


def test_a_crash_between_the_stores_keeps_a_supersession_in_the_change_feed(make_world):
    world = make_world(observer={"every_n_turns": 1})
    old = world.remember("My name is Kibi.")
    world.turn("chat", "My name is Sam.")
    world.run("capture")
    with patch.object(world.engine.ledger.work, "delete", side_effect=OSError("gone")):
        world.run("observe")
    world.restart()
    world.settle()
    changes = world.get("/v1/changes")["results"]
    assert ("superseded", old["id"]) in [(change["op"], change["id"]) for change in changes]

"""A changed embedder, maintenance, and work that fails."""

import os
from unittest.mock import patch

from engram.hooks import capture
from engram.storage.lance import where
from tests.support.driver import wait_until
from tests.support.scripted_model import http_error


def unembedded(world):
    return world.engine.memories.count(where.equals(embedded=False))


def test_a_changed_embedder_is_noticed_even_at_the_same_dimension(world, model):
    for number in range(50):
        world.remember(f"Locker {number} holds the spare key of flat k{number}x.", tags=["keys"])
    world.settle(held=["detect-conflicts"])
    key = world.facts()[0]["id"]
    for name, dimensions in (("openai/first", 32), ("openai/second", 32)):
        model.dimensions, asked = dimensions, len(model.requests)
        world.restart(embedding={"model": name, "api_base": model.url, "api_key": model.key})
        assert any("embedding model changed" in problem for problem in world.status()["problems"])
        assert "k17x" in world.recall("k17x")[0]["text"]
        world.settle(held=["detect-conflicts"])
        embedded = [text for request in model.requests[asked:] for text in request.body["input"]]
        assert len({text for text in embedded if text.startswith("Locker")}) == 50
        assert len(world.engine.memories.vectors([key])[key]) == dimensions
        assert (world.status()["facts"], unembedded(world)) == (50, 0)
        assert not any("embedding" in problem for problem in world.status()["problems"])


def test_an_embedder_that_does_not_work_leaves_keywords_and_the_old_vectors(world, model):
    world.remember("I keep bees on the roof.")
    world.settle()
    model.always(http_error(401), prompt="embeddings")
    world.restart(embedding={"model": "openai/broken", "api_base": model.url, "api_key": model.key})
    world.talk("s", "My sister Ines is allergic to walnuts.")
    assert "walnuts" in world.recall("walnuts")[0]["text"]
    assert any(problem.startswith("enrich") for problem in world.status()["problems"])
    world.restart(embedding={})
    assert "bees" in world.recall("apiary hobby")[0]["text"]
    world.settle()
    assert unembedded(world) == 0


def test_one_poisonous_turn_blocks_no_other_and_can_be_retried(world, caplog):
    plan_turn = capture.plan_turn

    def choke(models, turn, *rest):
        if "poison" in turn.episodes[0].text:
            raise ValueError(turn.episodes[0].text)
        return plan_turn(models, turn, *rest)

    for said in ("I keep bees.", "This one is poison.", "I play the cello."):
        world.turn("s", said)
    with patch.object(capture, "plan_turn", choke):
        for _ in range(3):
            world.skip_delays()
            world.run("capture")
    status = world.status()
    assert (status["episodes"], status["work"]["failed"]) == (4, 1)
    assert any("engram retry" in problem for problem in status["problems"])
    assert "poison" not in str(status) + caplog.text
    assert world.post("/work/retry") == {"retried": 1}
    world.settle()
    assert (world.status()["episodes"], world.status()["work"]["failed"]) == (6, 0)


def test_a_crash_between_the_two_stores_repeats_the_saved_result(make_world, model):
    world = make_world(llm=model.settings(), observer={"every_n_turns": 1})
    model.when("keep bees", "The user keeps bees")
    world.turn("s", "I keep bees.")
    world.run("capture")
    with patch.object(world.engine.ledger.work, "delete", side_effect=OSError("gone")):
        world.run("observe")
    world.restart()
    world.settle()
    assert [(fact["text"], fact["count"]) for fact in world.facts()] == [("The user keeps bees", 1)]
    assert len(model.asked("observe")) == 1 and unembedded(world) == 0


def test_a_failure_of_maintenance_shows_in_status(world):
    with patch.object(world.engine.memories, "compact", side_effect=OSError(28, "No space left on device")):
        world.run("maintain", triggered=False)
    assert any(problem.startswith("maintain") and "disk" in problem for problem in world.status()["problems"])


def test_only_our_own_surplus_runs_are_deleted_with_their_artifacts(service):
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    from engram.tasks.upkeep import prune

    flow = service.ask_prefect("/flows/", {"name": "pruned"})["id"]
    made = []
    for tags in (["engram-pruned"], ["somebody-else"]):
        for _ in range(4):
            run = {"flow_id": flow, "tags": tags, "state": {"type": "COMPLETED"}}
            made.append(service.ask_prefect("/flow_runs/", run)["id"])
            service.ask_prefect("/artifacts/", {"type": "markdown", "data": "0", "flow_run_id": made[-1]})
    server = {
        PREFECT_API_URL: service.details["prefect_url"],
        PREFECT_API_AUTH_STRING: service.details["prefect_auth"],
    }
    with temporary_settings(server):
        prune(["engram-pruned"], kept=1)
    left = wait_until(lambda: service.ask_prefect("/flow_runs/filter", {"flows": {"id": {"any_": [flow]}}}))
    assert sorted(run["tags"][0] for run in left) == ["engram-pruned", *["somebody-else"] * 4]
    artifacts = service.ask_prefect("/artifacts/filter", {"artifacts": {"flow_run_id": {"any_": made}}})
    assert {artifact["flow_run_id"] for artifact in artifacts} == {run["id"] for run in left}


def test_stored_files_are_synced_before_the_work_is_done(world):
    synced, fsync = set(), os.fsync
    world.turn("s", "I keep bees.")
    with patch("os.fsync", lambda descriptor: (synced.add(os.fstat(descriptor).st_ino), fsync(descriptor))):
        world.run("capture")
    files = {path.stat().st_ino for path in (world.home.store / "memories.lance").rglob("*")}
    assert files and files <= synced

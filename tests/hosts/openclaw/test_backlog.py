"""The service taking up what hosts spooled while it was stuck or down."""

from engram.hosts.openclaw.bundle import write_plugin
from engram.operations.backlog import take_up_spool
from engram.storage import spool
from tests.support.plugin import Plugin, said, served
from tests.support.scripted_model import slow

AT = "2026-03-09T18:30:00Z"


def turn(number, text):
    messages = [{"role": "user", "content": text}]
    return {"id": f"turn-{number}", "type": "turn", "at": AT, "session": {"id": "chat"}, "messages": messages}


def test_spooled_events_are_learned_once_in_order_and_with_their_own_time(world):
    allergy = turn(1, "I am allergic to walnuts. \ud83d")
    for event in (allergy, allergy, {"id": "end", "type": "session_end", "session": {"id": "chat"}}):
        spool.spool_event(world.home, event)
    take_up_spool(world.engine)
    world.settle()

    assert [episode["said_at"] for episode in world.recall("walnuts", kinds=["episode"])] == [AT]
    assert "walnuts" in world.get("/v1/sessions/chat")["summary"]
    assert spool.waiting(world.home) == []


def test_a_bad_file_is_set_aside_and_shown_and_holds_up_nothing(world):
    spool.spool_event(world.home, {"id": "odd", "type": "unheard-of"})
    (world.home.spool / "0-1-a.json").write_bytes(b'{"cut \xff')
    spool.spool_event(world.home, turn(1, "I keep bees."))
    spool.dropped_file(world.home).write_text("...")
    take_up_spool(world.engine)
    world.settle()

    problems = " ".join(world.status()["problems"])
    assert "refused: 2" in problems and "full: 3" in problems
    assert world.status()["episodes"] == 1

    for path in [*spool.rejected_folder(world.home).iterdir(), spool.dropped_file(world.home)]:
        path.unlink()
    take_up_spool(world.engine)
    assert "spool" not in " ".join(world.status()["problems"])


def test_a_stuck_embedder_and_then_a_stopped_service_hold_up_no_turn(make_world, model):
    world = make_world(embedding={"model": model.name, "api_base": model.url})
    world.talk("earlier", "My name is Dana.")
    write_plugin(world.home)
    model.always(slow("", 30), prompt="embeddings")
    plugin = Plugin(world.home, timeout_ms=None)
    try:
        with served(world):
            ctx = plugin.ctx(sender=None, channel=None)
            assert plugin.prompt("I take the early ferry.", ctx) == {}
        # The service did answer in the end: it was the deadline that had ended the wait.
        assert "Dana" in plugin.prompt("I take the early ferry.", ctx)["appendSystemContext"]
        plugin.end([said("user", "I take the early ferry.")], ctx)
    finally:
        plugin.close()

    assert len(spool.waiting(world.home)) == 1
    model.always(None, prompt="embeddings")
    take_up_spool(world.engine)
    world.settle()
    assert "early ferry" in world.recall("ferry")[0]["text"]

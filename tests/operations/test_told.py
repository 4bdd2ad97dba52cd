"""Why each line was told to a session, and what forgetting leaves of the copies."""

from engram.context.copies import copies_of
from engram.domain.scope import OWNER_SCOPE
from engram.operations.told import told_to, would_be_told
from tests.support.driver import files_holding


def blocks(world):
    return told_to(world.engine, world.engine.ledger.sessions.latest_periods(1)[0], 0, 10)[0]


def items(told):
    return [line for line in told.lines if not line.is_heading]


def test_each_line_has_its_reason_its_memory_and_the_message_that_matched(world):
    name = world.remember("My name is Noor.", type="profile")
    bees = world.remember("I keep bees on the roof.", type="observation")
    given = world.context("s")["stable"]
    lane = world.remember("The spare key is at 14 Quince Lane.")
    world.settle()
    world.restart()  # The reasons of a stable block are saved with it.
    world.context("s", "Is the spare key at Quince Lane?")
    world.turn("s", "Is the spare key at Quince Lane?")
    world.settle()
    stable, recalled = blocks(world)[-2:]
    assert stable.text == given
    assert [(line.why, line.memory.id) for line in items(stable)] == [
        ("profile", name["id"]),
        ("important", bees["id"]),
    ]
    (line,) = items(recalled)
    assert (line.why, line.memory.id) == ("matched", lane["id"]) and line.score > 0
    assert recalled.message.text == "Is the spare key at Quince Lane?"


def test_forgetting_empties_a_line_and_leaves_the_rest(world):
    world.remember("I keep bees on the roof.")
    lane = world.remember("The spare key is at 14 Quince Lane.")
    world.context("s")
    world.post("/v1/forget", {"ids": [lane["id"]]})
    (stable,) = blocks(world)
    assert sorted(line.text[:13] for line in items(stable)) == ["", "- I keep bees"]
    assert files_holding(world.home.path, "Quince") == []
    world.post("/v1/forget", {"matching": "bees"})
    assert [line.text for line in items(blocks(world)[0])] == ["", ""]


def test_a_copy_without_reasons_loses_every_line(world):
    world.remember("I keep bees on the roof.")
    lane = world.remember("The spare key is at 14 Quince Lane.")
    world.context("s")
    (copy,) = copies_of(world.engine, world.engine.ledger.sessions.latest_periods(1)[0].id)
    world.engine.notes.put([copy.model_copy(update={"reasons": []})])
    world.post("/v1/forget", {"ids": [lane["id"]]})
    assert {line.text for line in blocks(world)[0].lines} == {""}


def test_a_trial_gives_what_a_new_session_gets_and_leaves_no_trace(world):
    world.remember("I live in Berlin")
    world.settle()
    world.remember("I live in Lisbon")
    world.settle()
    world.post("/analytics/append")
    before = list(world.engine.ledger.db._sqlite.iterdump())
    stable, recalled = would_be_told(world.engine, OWNER_SCOPE, "main", None, "Where do I live?")
    assert (
        world.engine.ledger.activity.take(1) == []
        and list(world.engine.ledger.db._sqlite.iterdump()) == before
    )
    assert "conflict" in [line.why for line in recalled.lines]
    assert world.context("s", "Where do I live?") == {"stable": stable.text, "recalled": recalled.text}

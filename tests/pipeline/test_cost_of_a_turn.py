"""Work that is done once, and work that waits for nobody's bulk."""

from unittest.mock import patch

import pytest

from engram.hooks import enrich
from engram.storage.lance import where
from engram.understanding.classifier import classifier


@pytest.mark.parametrize(
    ("asked", "reads"),
    [
        ("What do {} eat?", 0),
        ("I live near some {}, what do they eat?", 1),
        ("¿Qué comen aquí los {} pequeños?", 1),
    ],
)
def test_the_encoder_reads_a_message_at_most_once_and_no_plain_question(make_world, asked, reads):
    world = make_world(observer={"messages": 6, "every_n_turns": 2})
    said = [asked.format(animals) for animals in ("newts", "voles", "wrens", "eels", "moths", "yaks")]
    with patch.object(classifier(), "_session", wraps=classifier()._session) as session:
        world.talk("s", *said)
    assert session.run.call_count == reads * len(said)


def test_a_very_long_message_gives_way_to_other_peoples_turns_and_facts(world):
    world.turn("long", "".join(f"Crate {number} arrived.{' ' * 1_900}Good.\n\n" for number in range(140)))
    assert [world.run("capture").counts["episodes"] for _ in range(2)] == [5, 1]
    world.turn({"id": "other", "user": "ana"}, "Hello.")
    assert world.run("capture").counts["episodes"] == 2
    world.settle(held=["enrich"])
    assert world.status()["episodes"] == 143
    embed_records = enrich.embed_records

    def interrupted(models, enriching):
        world.remember("I play the cello.", {"id": "other", "user": "ana"})
        return embed_records(models, enriching)

    with patch.object(enrich, "embed_records", interrupted):
        assert world.run("enrich").counts["done"] == 1
    world.run("enrich")
    unembedded = world.engine.memories.select(where.equals(embedded=False))
    assert {record.kind for record in unembedded} == {"episode"}
    world.settle()
    assert not world.engine.memories.count(where.equals(embedded=False))

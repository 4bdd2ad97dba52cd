"""What forgetting names without taking it, and what it leaves of a shared source."""

import pytest

from engram.service.page.lookups import story_of
from tests.support.driver import files_holding


def fact_with(world, words):
    [fact] = [f for f in world.facts() if words in f["text"] and f["type"] != "session_summary"]
    return fact


def related(answer):
    return {memory["text"] for memory in answer["related"]}


def test_the_same_thing_in_other_words_is_named(world):
    texts = ["I'm allergic to walnuts", "I have a walnut allergy", "Eating walnuts makes me swell up"]
    first, *_ = [world.remember(text) for text in (*texts, "My van is green", "I like walnut furniture")]
    world.remember("I have a walnut allergy", {"id": "s", "user": "ben"})
    world.settle(held=["detect-conflicts"])
    answer = world.post("/v1/forget", {"ids": [first["id"]]})
    assert related(answer) == set(texts[1:]) and len(answer["related"]) == 2
    again = world.post(
        "/hosts/tools/memory_forget",
        {"session": {"id": "s"}, "arguments": {"ids": [fact_with(world, "allergy")["id"]]}},
    )
    assert fact_with(world, "swell")["id"] in again["text"]


def test_a_corrected_fact_offers_its_earlier_versions_and_their_source(world):
    world.talk("one", "My dog is called Biscuit.")
    fact = fact_with(world, "Biscuit")
    for text in ("The spaniel goes by Waffle", "We named the puppy Crumpet"):
        fact = world.http.patch(f"/v1/facts/{fact['id']}", json={"text": text}).json()
    preview = world.post("/forget/preview", {"ids": [fact["id"]]})
    answer = world.post("/v1/forget", {"ids": [fact["id"]]})
    earlier = {"The spaniel goes by Waffle", "My dog is called Biscuit", "My dog is called Biscuit."}
    assert related(preview) == related(answer) == earlier
    assert world.post("/v1/forget", {"ids": [each["id"] for each in answer["related"]]})["related"] == []
    assert not files_holding(world.home.path, "Biscuit") and not files_holding(world.home.path, "Waffle")


def test_the_other_fact_of_a_message_shows_its_own_source_or_none(world):
    world.talk("one", "Morning! I'm a nurse and I live in Leeds. My dog is called Biscuit. Any news today?")
    world.post("/v1/forget", {"ids": [fact_with(world, "Leeds")["id"]]})
    nurse, dog = (story_of(world.engine.memories, fact_with(world, w)["id"]) for w in ("nurse", "Biscuit"))
    assert all("nurse" in source.text for source in nurse.sources)
    assert ["Biscuit" in source.text for source in dog.sources] == [True]


@pytest.mark.parametrize("session", ["one", "another"])
def test_a_sentence_that_shares_two_everyday_words_stays_unless_it_gives_the_fact_away(world, session):
    unrelated = ["The backup script works best at night.", "Bit shifts work on integers only."]
    telling = [
        "Since you work at night, the database backup now runs at noon.",
        "Given the night shifts, the database backup now runs at noon.",
        "Shifts that last all night are tiring.",
    ]
    world.turn("one", "I work night shifts.")
    for answer in (*unrelated, *telling):
        world.turn(session, "Go on.", answer)
    world.talk("one")
    world.post("/v1/forget", {"ids": [fact_with(world, "I work night")["id"]]})
    left = {record.text for record in world.engine.memories.select(None)}
    assert left & {*unrelated, *telling} == set(unrelated)
    assert not any(files_holding(world.home.path, text) for text in telling)

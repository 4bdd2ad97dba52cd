"""Things that move or end, from the message to the store, the context and recall."""

from datetime import UTC, datetime, timedelta

import pytest

from engram.base import clock
from engram.storage.lance import where

DENTIST = "I have a dentist appointment on dec 22 at 3pm"


@pytest.fixture(autouse=True)
def _tuesday():
    with clock.set_to(datetime(2026, 12, 15, 10, tzinfo=UTC)):
        yield


def facts(world, *names, **scope):
    found = [fact for fact in world.facts(**scope) if fact["type"] != "session_summary"]
    return {fact["text"]: " ".join(str(fact[name]) for name in names) for fact in found}


def recalled(world, query, **fields):
    return " | ".join(memory["text"] for memory in world.recall(query, **fields))


def test_a_plan_that_moves_is_linked_history_and_no_message_offers_its_old_day(world):
    world.turn("one", DENTIST, "Noted: the dentist, Dec 22 at 3pm.")
    world.talk("one")
    assert "upcoming 2026-12-22, in 7 days" in world.context("open")["stable"]
    world.turn("two", "dentist appt moved to dec 28 10am")
    world.settle()  # No observer has run.
    new, old = world.facts(type="observation")
    assert (new["happened_on"], new["supersedes"], old["status"]) == ("2026-12-28", [old["id"]], "superseded")
    assert "3pm" not in world.told("open", "when is the dentist?") + recalled(world, "dentist appointment")
    assert "3pm" in recalled(world, "dentist appointment", history=True)
    world.talk("two", "dentist is at 11am now")
    assert facts(world, "status", "happened_on", "expires_on") == {
        DENTIST: "superseded 2026-12-22 2026-12-22",
        "dentist appt moved to dec 28 10am": "superseded 2026-12-28 2026-12-28",
        "dentist is at 11am now": "active 2026-12-28 2026-12-28",
    }
    clock.advance(timedelta(14))
    assert "dentist" not in world.context("later")["stable"]
    assert "was set for 2026-12-28, now past" in world.context("later", "when was the dentist?")["recalled"]
    assert world.recall("dentist", kinds=["fact"])[0]["status"] == "expired"


def test_a_sisters_move_ends_only_where_she_lived(world):
    world.remember("i live in bandung")
    world.remember("my sister maya lives in bandung too, she has a cat called mochi")
    world.talk("one", "actually maya moved to cimahi last month, not bandung anymore")
    assert {text for text, status in facts(world, "status").items() if status == "active"} == {
        "i live in bandung",
        "my sister maya has a cat called mochi",
        "Maya moved to cimahi last month, not bandung anymore",
    }


def test_changes_act_on_a_plan_that_is_learned_after_them(world):
    for session, said in enumerate([DENTIST, "dentist moved to the 23rd", "had to cancel the dentist"]):
        world.turn(f"s{session}", said)
        clock.advance(timedelta(minutes=1))
    world.settle()
    for session in ("s2", "s1", "s0"):
        world.talk(session)
    statuses = facts(world, "status")
    assert statuses.pop("had to cancel the dentist") == "active"
    assert DENTIST in statuses and set(statuses.values()) == {"superseded"}
    assert "upcoming" not in world.told("new", "when is the dentist?")


def test_an_ending_does_not_reach_a_later_plan_or_another_persons(world):
    ana, ben = ({"id": "chat", "group": "club", "user": name} for name in ("ana", "ben"))
    world.turn(ana, "dentist is off")
    world.remember(DENTIST, ana)
    world.remember("I work at Acme", ana)
    world.turn(ben, "I left Acme", "The dentist appointment is cancelled.")
    world.settle()
    assert set(facts(world, "status", group="club").values()) == {"active"}


def test_a_stored_ending_acts_too_and_keeps_the_rest_of_the_fact(world):
    for text in (
        "I live in Leeds and work at Acme",
        "my last day at Acme is dec 23",
        "I'm no longer at Acme",
    ):
        world.remember(text)
    world.settle()
    assert {text for text, status in facts(world, "status").items() if status == "active"} == {
        "I live in Leeds",
        "I'm no longer at Acme",
    }
    assert world.get("/v1/conflicts")["results"] == []


def test_nothing_is_retired_unless_that_very_thing_was_set_right(world):
    pairs = [
        ("I wrote the parser in Rust.", "I wrote the installer in Go."),
        ("I built the shed from oak.", "I built the fence from pine."),
        ("We host the blog on Netlify.", "We host the shop on Vercel."),
        ("I bought the sofa at Ikea.", "I bought the lamp at Habitat."),
        ("My sister lives in Leeds.", "My brother moved to Porto."),
        ("I take piano lessons on Mondays.", "I take Spanish lessons on Fridays now."),
    ]
    for first, _ in pairs:
        world.remember(first)
    for session, said in enumerate(zip(*pairs, strict=True)):
        for text in said:
            world.turn(f"s{session}", text, "Okay.")
        world.talk(f"s{session}")
    statuses = facts(world, "status")
    assert set(statuses.values()) == {"active"}
    assert all(any(text.rstrip(".") in said for pair in pairs for said in pair) for text in statuses)


def test_the_stable_block_counts_the_days_again_after_midnight(world):
    world.remember(DENTIST)
    clock.advance(timedelta(hours=13, minutes=50))
    assert "in 7 days" in world.context("night")["stable"]
    clock.advance(timedelta(minutes=20))
    assert "in 6 days" in world.context("night")["stable"]


def test_recall_as_of_a_day(world):
    world.remember("I live in Berlin")
    world.remember("I'm in Rome until Friday")
    clock.advance(timedelta(30))
    world.talk("one", "I moved to Lisbon on January 10")

    def on(day):
        found = recalled(world, "where did I live? Berlin Rome Lisbon", as_of=day, kinds=["fact"])
        return {town for town in ("Berlin", "Rome", "Lisbon") if town in found}

    assert on("2026-12-14") == on("0001-01-01") == set()
    assert on("2026-12-18") == {"Berlin", "Rome"}
    assert on("2026-12-19") == on("2027-01-09") == {"Berlin"}
    assert on("2027-01-10") == on("9999-12-31") == {"Lisbon"}
    assert world.recall("Lisbon", as_of="2027-01-12", kinds=["episode"]) == []
    assert "as_of" in world.http.post("/v1/recall", json={"query": "home", "as_of": "March"}).text

    memories = world.engine.memories  # As format 1 has it.
    old = memories.select(where.all_of(where.FACTS, where.equals(status="superseded")))
    memories.put([fact.model_copy(update={"superseded_on": None}) for fact in old], {})
    assert (on("2027-01-09"), on("2027-01-14")) == ({"Berlin"}, {"Lisbon"})


def test_a_move_with_a_remark_is_one_fact_in_its_fuller_wording(world):
    world.remember("got the physio on dec 18 at 3pm for my knee")
    world.turn("one", "physio moved to dec 21, same time")
    world.settle()  # No observer has run.
    world.talk("one")
    assert [text for text, status in facts(world, "status").items() if status == "active"] == [
        "physio moved to dec 21, same time"
    ]

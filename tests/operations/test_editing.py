"""Correcting, pinning, expiring and moving a fact, and what is left of an old value."""

from datetime import timedelta

import pytest

from engram.base import clock
from engram.domain.outcome import Outcome
from engram.pipeline.commit import commit


def patch(world, fact, **changes):
    return world.http.patch(f"/v1/facts/{fact['id']}", json=changes)


def edit(world, fact, **changes):
    response = patch(world, fact, **changes)
    assert response.is_success, response.text
    return response.json()


def fact_with(world, words, **query):
    [fact] = [f for f in world.facts(**query) if words in f["text"] and f["type"] != "session_summary"]
    return fact


@pytest.mark.parametrize("how", ["correction", "conflict"])
def test_an_old_value_is_injected_nowhere_and_the_other_fact_stays(world, how):
    world.turn("one", "We decided to use Redis for the queue. My dog is called Biscuit.", "Redis it is.")
    world.turn("one", "Please write the queue client for Redis.", "On it.")
    world.end("one")
    world.turn("two", "What is left to do?", "Your queue is on Redis, so tune its memory next.")
    world.turn("two", "Which queue did we choose?", "You decided to use Redis for the queue.")
    world.end("two")
    world.settle()
    assert "Redis" in world.told("open", "which queue do we use?")
    old, text = fact_with(world, "decided to use Redis"), "We decided to use RabbitMQ for the queue."
    if how == "correction":
        edit(world, old, text=text)
    else:
        commit(world.engine, Outcome(conflicts=[(old["id"], world.remember(text)["id"])]))
        [conflict] = world.get("/v1/conflicts")["results"]
        world.post(f"/v1/conflicts/{conflict['id']}/resolve", {"keep": "new"})
    world.settle()
    for session in ("open", "new"):
        for query in ("which queue do we use?", "what is left to do?", "what is my dog called?"):
            told = world.told(session, query)
            assert "Redis" not in told and "RabbitMQ" in told and "Biscuit" in told, told
    assert "Biscuit" in world.recall("dog")[0]["text"]
    assert old["id"] in [memory["id"] for memory in world.recall("Redis queue", history=True)]


def test_a_correction_leaves_what_only_shares_the_value(world):
    world.turn("one", "I live in Leith.", "Leith, how nice.")
    world.turn("one", "My brother was born in Leith.", "Your brother was born in a fine port.")
    world.turn("one", "Which ports does Scotland have?", "The large ports are Aberdeen and Leith.")
    world.turn("one", "Where should I walk?", "Since you are in Leith, try the Shore.")
    world.end("one")
    world.settle()
    edit(world, fact_with(world, "I live"), text="I live in Porto.")
    found = [memory["text"] for memory in world.recall("Leith")]
    assert "The large ports are Aberdeen and Leith." in found
    assert not {"Leith, how nice.", "Since you are in Leith, try the Shore."} & set(found)
    assert any("brother was born in Leith" in text for text in found)


@pytest.mark.parametrize(
    ("before", "after"),
    [("my bank is monzo", "My bank is Monzo"), ("Pack: tent, stove", "Pack:\n- tent\n\n- stove, fuel")],
    ids=["capitals", "line breaks"],
)
def test_a_correction_is_kept_as_it_was_typed(world, before, after):
    old = world.remember(before, {"id": "s", "project": "camp"}, tags=["mine"], pinned=True)
    new = edit(world, old, text=after.replace("\n", "\r\n"))
    world.settle()
    assert world.facts(status="active") == [{**new, **fact_with(world, after)}]
    assert (new["text"], new["supersedes"], new["project"]) == (after, [old["id"]], "camp")
    assert new["pinned"] and "mine" in new["tags"]
    assert edit(world, new, text=after)["id"] == new["id"]
    assert patch(world, old, text="Again").status_code == 409


def test_a_corrected_bookmark_keeps_its_address(world):
    items = [{"url": "https://tide.example.org/", "title": "Tide tabels", "tags": ["sea"]}]
    world.send("bookmarks", "s", items=items)
    world.settle()
    new = edit(world, world.facts()[0], text="Bookmark: Tide tables")
    world.send("bookmarks", "s", items=items)
    world.settle()
    assert [fact["id"] for fact in world.facts(status="active", source="bookmark")] == [new["id"]]
    assert (new["source"]["url"], new["origin"], new["tags"]) == (items[0]["url"], "external", ["sea"])


def test_a_correction_into_a_known_fact_joins_it(world):
    known, old = world.remember("The van is green"), world.remember("The van is red", pinned=True)
    new = edit(world, old, text="The van is green")
    assert (new["id"], new["supersedes"], new["pinned"]) == (known["id"], [old["id"]], True)


def test_the_project_of_one_command_does_not_stick_to_the_next(world):
    of_shop = world.remember("The shop uses Stripe", {"id": "api", "project": "shop"})
    assert world.remember("The bins go out on Monday")["project"] is None
    assert edit(world, of_shop, text="The shop uses Adyen")["project"] == "shop"
    assert world.remember("The van is green", {"id": "api"})["project"] is None


def test_a_pinned_fact_is_always_in_the_stable_block(make_world):
    world = make_world(session_start={"limit": 0})
    fact = world.remember("The spare key is with Odile")
    assert world.context("s")["stable"] == ""
    edit(world, fact, pinned=True)
    assert "spare key" in world.context("s")["stable"]
    world.remember("The boiler code is 4471", pinned=True)
    assert "4471" in world.context("s")["stable"]
    edit(world, fact, pinned=False)
    assert "spare key" not in world.context("s")["stable"]


def test_a_pin_passes_to_the_fact_that_replaces_it(world):
    world.remember("Call me Bo", pinned=True)
    assert world.remember("Call me Kit")["pinned"]


def test_an_expiry_is_set_and_lifted(world):
    today = clock.now().date()
    fact = world.remember("The lift is out of order", expires_on=str(today))
    assert "lift" in world.told("s")
    assert edit(world, fact, expires_on=str(today - timedelta(1)))["status"] == "expired"
    assert "lift" not in world.told("s")
    assert edit(world, fact, pinned=True)["status"] == "expired"
    back = edit(world, fact, expires_on=None)
    assert (back["status"], back["expires_on"]) == ("active", None)
    assert "lift" in world.told("s")


def test_a_fact_is_moved_between_projects(world):
    fact, blog = world.remember("I prefer tabs", type="preference"), {"id": "s", "project": "blog"}
    assert "tabs" in world.told(blog)
    assert edit(world, fact, project="shop")["project"] == "shop"
    assert "tabs" not in world.told(blog) and "tabs" in world.told({"id": "t", "project": "shop"})
    assert edit(world, fact, project=None)["project"] is None
    assert "tabs" in world.told({"id": "u", "project": "blog"})


def test_only_whoever_may_can_edit(world):
    ana, ben = ({"id": "g", "group": "club", "user": user} for user in ("ana", "ben"))
    fact = world.remember("I live in Leith", ana)
    assert patch(world, fact, pinned=True).status_code == 404
    assert patch(world, fact, session=ben, text="I live in Porto").status_code == 404
    by_owner = edit(world, fact, session={"id": "g", "group": "club"}, text="I live in Porto")
    assert by_owner["speaker"] == "ana"


@pytest.mark.parametrize("changes", [{}, {"text": " "}, {"expires_on": "soon"}, {"pin": True}])
def test_a_bad_edit_is_refused(world, changes):
    assert patch(world, world.remember("The van is green"), **changes).status_code == 422

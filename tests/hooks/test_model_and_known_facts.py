"""What a model says of the stored facts, and what it is refused, through the real hooks."""

import re

import pytest

from tests.support.driver import files_holding
from tests.support.scripted_model import fact

CHOIR = "The user sings in a choir"
OVER = "choir's a thing of the past, I bailed"


@pytest.fixture
def world(make_world, model):
    return make_world(llm=model.settings(), observer={"every_n_turns": 1})


def says(model, replies):
    """`replies` gives, for a message, the fact's text and how it bears on the known choir."""

    def answer(request):
        numbers = re.findall(rf"(?m)^(\d+)\. {CHOIR}", request.section("known"))
        return {
            "facts": [
                fact(said, text, **({link: numbers} if link else {}))
                for said, (text, link) in replies.items()
                if said in request.section("new")
            ]
        }

    model.always(answer, "observe")


def statuses(world, **query):
    return {found["text"]: found["status"] for found in world.facts(**query)}


@pytest.mark.parametrize("is_backlog", [False, True])
def test_the_user_ends_a_fact_in_another_session_or_within_a_backlog(world, model, is_backlog):
    says(model, {"I sing in a choir": (CHOIR, None), OVER: ("The user has left the choir", "ends")})
    world.turn("first", "I sing in a choir")
    if not is_backlog:
        world.settle()
    world.turn("first" if is_backlog else "second", OVER)
    world.settle()
    found = statuses(world)
    assert (found.pop(CHOIR), list(found.values())) == ("superseded", ["active"])
    assert "sings in a choir" not in world.told("next", "Do I sing in a choir?")


def test_nobody_ends_what_somebody_else_said(world, model):
    says(model, {"I sing in a choir": (CHOIR, None), OVER: ("Ben has left the choir", "ends")})
    for name, said in (("Ana", "I sing in a choir"), ("Ben", OVER)):
        world.turn({"id": "club", "group": "club", "user": name}, said)
        world.settle()
    assert statuses(world, group="club")[CHOIR] != "superseded"


def test_a_repeat_in_other_words_counts_towards_the_known_fact(world, model):
    again = "I'm a choir singer"
    says(model, {"I sing in a choir": (CHOIR, None), again: ("The user is a choir singer", "repeats")})
    for said in ("I sing in a choir", again):
        world.turn(said, said)
        world.settle()
    assert [(found["text"], found["count"]) for found in world.facts()] == [(CHOIR, 2)]


def test_what_was_refused_is_counted_shown_to_its_owner_and_forgotten(world, model):
    invented = "The user's sibling Zoltana cannot eat nuts"
    model.when("My sister is allergic to walnuts", invented)
    world.turn("chat", "My sister is allergic to walnuts")
    world.settle()
    shown = world.get("/refusals")
    assert shown["counts"] == {"name": 1}
    assert [(each["text"], each["reason"]) for each in shown["results"]] == [(invented, "name")]
    assert world.get("/refusals", user="ana")["results"] == []
    assert "Zoltana" not in world.told("next", invented) + str(world.engine.ledger.activity.take(1_000))

    world.post("/v1/forget", {"matching": "walnuts"})
    assert world.get("/refusals") == {"counts": {"name": 1}, "results": []}
    assert files_holding(world.home.path, "Zoltana") == []

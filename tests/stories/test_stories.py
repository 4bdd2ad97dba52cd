"""Six weeks of somebody's messages. The context must hold what is true then, and nothing that has ended.

`@ day` ends the conversation and moves the clock. `> message => fact` is a turn, with what a model draws
from it. `? question + wanted - unwanted` looks for patterns in a new session's context.
"""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from engram.base import clock


def steps(name):
    lines = Path(__file__).with_name(f"{name}.txt").read_text().splitlines()
    return [(line[0], line[1:]) for line in lines if line[0] != "#"]


def faults(world, session, check):
    question, *rest = re.split(r" ([+-]) ", check)
    told = world.told(session, question.strip() or None)
    for sign, pattern in zip(rest[::2], rest[1::2], strict=True):
        if bool(re.search(pattern.replace(" .* ", ".*"), told, re.I)) != (sign == "+"):
            yield f"{clock.now().date()} {sign} {pattern}\n{told}"


@pytest.mark.parametrize("with_model", [False, True], ids=["rules", "model"])
@pytest.mark.parametrize("name", ["personal", "project", "indonesian"])
def test_the_context_follows_the_story(make_world, model, name, with_model):
    found, talking = [], None
    project = "shop" if name == "project" else None
    with clock.set_to(datetime(2026, 11, 23, tzinfo=UTC)):
        world = make_world(**({"llm": model.settings()} if with_model else {}))
        for number, (kind, rest) in enumerate(steps(name)):
            if kind == "@":
                if talking:
                    world.end(talking)
                    world.settle()
                talking = None
                clock.advance(datetime.fromisoformat(f"{rest.strip()}T09:00Z") - clock.now())
            elif kind == ">":
                said, _, drawn = rest.strip().partition(" => ")
                if drawn:
                    model.when(said, drawn)
                talking = talking or {"id": f"talk-{number}", "project": project}
                world.turn(talking, said, "Okay.")
            else:
                found += faults(world, {"id": f"check-{number}", "project": project}, rest)
    assert not found, "\n\n".join(found)
    assert world.get("/v1/conflicts")["results"] == []

"""No text, id or date makes a route fail, and none that was accepted holds up later work."""

import random
import re

import pytest

from engram.hosts.tools import TOOLS
from tests.support.generated import Generator, operations_of

LEFT_OUT = re.compile(
    "/backup/import|/imports/workspaces|/hosts/models|(/ui)?/(hooks|relearn)/.*|/ui/relearn"
)
"""These are told to read a path or call an address, or change what later work does."""


@pytest.mark.parametrize(("seed", "rounds"), [(0, 3), pytest.param(1, 16, marks=pytest.mark.slow)])
def test_generated_requests_never_fail_a_route_or_hold_up_later_work(world, seed, rounds):
    for text in ("I live in Berlin", "I live in Lisbon", "My sister Ines keeps bees."):
        world.remember(text)
    world.talk("plain", "We decided to use Postgres for the orders database.")
    world.http.get(world.post("/sign-in-links")["url"])
    known = {
        "form key": re.findall(r'name="key" value="(.*?)"', world.http.get("/ui/hooks").text),
        "name": [*TOOLS, "Ines", "Berlin"],
        "scope": ["user:owner"],
    }
    operations = [each for each in operations_of(world.app) if not LEFT_OUT.fullmatch(each[1])]
    assert {path for _, path, *_ in operations} >= world.get("/openapi.json")["paths"].keys()
    operations += [each for each in operations if each[1] == "/v1/events"] * 8
    generator, failures, accepted = Generator(random.Random(seed), known), [], 0
    for number in range(rounds):
        facts = sorted(world.facts(), key=lambda fact: fact["text"])
        conflicts = world.get("/v1/conflicts")["results"]
        known["ids"] = [each["id"] for each in [*facts, *conflicts]]
        known["memory_id"] = known["conflict_id"] = known["ids"]
        known["id"] = [*known["ids"], *(f"{number}-{each}" for each in range(4))]
        for method, path, operation, schemas in operations:
            address, options = generator.request(path, operation, schemas)
            answer = world.http.request(method, address, follow_redirects=False, **options)
            accepted += answer.is_success and path == "/v1/events"
            if answer.status_code >= 500 or "fault of its own" in answer.text:
                failures.append((method, address[:300], str(options)[:600]))
        if number % 4 == 3:
            world.settle()
    assert failures == []
    assert accepted >= rounds, "most of what is generated must get past validation"
    world.talk({"id": "later", "user": "later"}, "My brother Tomas is allergic to shellfish.")
    assert any("shellfish" in fact["text"] for fact in world.facts(user="later"))
    work = world.status()["work"]
    assert (work["waiting"], work["failed"]) == (0, 0), world.status()["problems"]

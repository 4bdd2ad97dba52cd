"""What the pipeline does with a draft that says when it holds, or that it replaces a known fact."""

from datetime import UTC, date, datetime, timedelta

import pytest

from engram.base import clock
from engram.domain.outcome import Edit, Outcome
from engram.domain.record import Episode
from engram.hooks.facts import facts_from
from engram.pipeline.commit import commit
from engram.understanding.types import Draft, Findings


@pytest.fixture(autouse=True)
def _tuesday():
    with clock.set_to(datetime(2026, 12, 15, 10, tzinfo=UTC)):
        yield


def learn(world, text, who="owner", origin="user", scope="user:owner", **fields):
    said = {"id": text, "text": text, "said_at": clock.now(), "source_kind": "conversation", "agent": "main"}
    episode = Episode(**said, scope=scope, sender=who, origin=origin)
    facts = facts_from(Findings("test", [Draft(text, "observation", 0, text, **fields)]), [episode])
    commit(world.engine, Outcome(add=facts))
    return facts[0].id


def states(world, *names, **query):
    return {fact["text"]: [fact[name] for name in names] for fact in world.facts(**query)}


def test_a_fact_expires_after_its_last_day_and_comes_back_with_a_later_one(world):
    key = learn(world, "I am in Lisbon", expires_on=date(2026, 12, 18))
    learn(world, "I am off work", expires_on=date(2026, 12, 14))
    clock.advance(timedelta(3))
    assert states(world, "status") == {"I am in Lisbon": ["active"], "I am off work": ["expired"]}
    assert "Lisbon" in world.told("long")
    clock.advance(timedelta(1))
    assert "Lisbon" not in world.told("long") + world.told("new", "Am I in Lisbon?")
    commit(world.engine, Outcome(edit=[Edit(id=key, never_expires=True)]))
    assert states(world, "status", "expires_on")["I am in Lisbon"] == ["active", None]


def test_an_ending_supersedes_its_plan_and_lasts_as_long_as_that_would_have(world):
    plan = learn(world, "Hike", happened_on=date(2026, 12, 19), expires_on=date(2026, 12, 19))
    clock.advance(timedelta(2))
    learn(world, "No hike", replaces=(plan, "unknown"), is_ending=True)
    assert states(world, "status", "supersedes", "expires_on", "superseded_on") == {
        "Hike": ["superseded", [], "2026-12-19", "2026-12-17"],
        "No hike": ["active", [plan], "2026-12-19", None],
    }


def test_only_the_speakers_own_words_replace_a_fact(world):
    plan = learn(world, "Hike", "ana", scope="group:club")
    learn(world, "By the agent", "ana", "agent", "group:club", replaces=(plan,))
    learn(world, "By another", "bo", scope="group:club", replaces=(plan,))
    learn(world, "Elsewhere", "ana", scope="user:ana", replaces=(plan,))
    assert list(states(world, "status", "supersedes", group="club").values()) == [["active", []]] * 3

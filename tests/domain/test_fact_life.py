from datetime import UTC, datetime

import pytest

from engram.domain import fact_life
from engram.domain.record import WITHDRAWN, Episode, Fact, unpack


def fact(key, day=1, **fields):
    common = {"text": "I live in Porto.", "scope": "user:owner", "agent": "main", "source_kind": "api"}
    said = {"origin": "user", "said_at": datetime(2024, 5, day, tzinfo=UTC), "evidence": [f"message {key}"]}
    return Fact(id=key, **common | said | fields)


def test_a_stored_row_comes_back_as_its_kind():
    stored = fact("a")
    assert unpack(stored.model_dump_json()) == stored
    assert isinstance(unpack(stored.model_dump_json().replace('"fact"', '"episode"')), Episode)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, True),
        ({"origin": "agent"}, True),
        ({"sender": "somebody else"}, False),
        ({"source_kind": "workspace"}, False),
        ({"type": "correction"}, False),
    ],
)
def test_the_same_words_repeat_a_fact_only_from_the_same_person_or_their_agent(fields, expected):
    assert fact_life.repeats(fact("new", **fields), fact("old")) is expected


def test_a_repeat_counts_once_and_an_agents_not_at_all():
    stored = fact("old")
    repeats = [fact("new"), fact("new"), fact("echo", origin="agent")]
    assert [fact_life.strengthen(stored, repeat) for repeat in repeats] == [True, False, True]
    assert (stored.count, stored.importance) == (2, 0.6)


def test_the_older_value_of_a_slot_loses_whichever_is_stored_first():
    old, new = fact("old", 1, slot="home"), fact("new", 2, slot="home")
    assert fact_life.slot_loser(new, old, new) is fact_life.slot_loser(old, new, old) is old
    assert fact_life.slot_loser(new, fact("name", slot="name"), new) is None
    assert fact_life.slot_loser(old, new, fact("said again", 3, slot="home")) is new


def test_a_correction_applies_only_to_what_was_said_before_it():
    correction = fact("correction", 2)
    assert fact_life.can_correct(correction, fact("before", 1))
    assert not fact_life.can_correct(correction, fact("after", 3))
    assert not fact_life.can_correct(fact("mistaken", 2, tags=[WITHDRAWN]), fact("before", 1))


def test_a_fact_stays_conflicting_until_its_last_conflict_ends():
    conflicts = [("a", "b"), ("b", "c"), ("a", "d")]
    assert fact_life.freed_by({"a"}, conflicts) == {"d"}
    assert [edit.id for edit in fact_life.keep_both(("b", "c"), [("a", "b")])] == ["c"]

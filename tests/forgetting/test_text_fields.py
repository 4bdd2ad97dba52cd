"""A new field, payload or hook cannot keep text that forgetting does not know of."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pytest

from engram.deployments import catalogue  # noqa: F401 - it imports every hook, and so every payload.
from engram.domain.note import Note
from engram.domain.outcome import Edit, NewWork, Outcome
from engram.domain.payloads import Payload
from engram.domain.record import Fact, Record
from engram.domain.text_fields import Holds, Label, UserText, declarations, text_fields
from engram.pipeline.commit import commit
from tests.support.driver import files_holding

ROOT = Path(__file__).parents[2]
SECRET = "zanzibar quince lantern"


def payloads(base=Payload):
    for model in base.__subclasses__():
        if model.__module__.startswith("engram."):
            yield from (model, *payloads(model))


def undeclared(model):
    return [f"{model.__name__}.{n}" for n, holds in declarations(model).items() if Holds.UNDECLARED in holds]


def secret_in(model, name):
    return {name: [SECRET] if "list" in str(model.model_fields[name].annotation) else SECRET}


def fact(key, **fields):
    said = {"origin": "user", "said_at": datetime(2020, 1, 1, tzinfo=UTC), "source_kind": "api"}
    return Fact(
        **{"id": key, "text": f"Note on {key}.", "scope": "user:owner", "agent": "main"} | said | fields
    )


def test_every_string_is_declared_as_text_or_as_a_label():
    found = [name for model in (Record, Note, Edit, Outcome, *payloads()) for name in undeclared(model)]
    assert found == [], "declare each as `UserText` or `Label`"


def test_a_string_is_noticed_wherever_it_is_nested():
    @dataclass
    class Quote:
        words: str

    class Trial(Payload):
        plain: str | None
        nested: dict[Label, list[tuple[int, str]]]
        opaque: Quote
        said: UserText
        ids: list[Label]
        when: datetime

    assert undeclared(Trial) == ["Trial.plain", "Trial.nested", "Trial.opaque"]
    assert text_fields(Trial) == ["plain", "nested", "opaque", "said"]


def test_the_commit_screens_every_part_of_an_outcome_that_has_text():
    lesson = "teach `Tombstones.screen` and `forgetting.plan` the new field"
    assert text_fields(Outcome) == ["add", "edit", "notes", "refused", "follow_on"], lesson
    assert text_fields(Note) == ["text"], lesson


def test_work_that_forgetting_could_not_find_or_would_skip_is_refused():
    class Trial(Payload):
        said: UserText

    with pytest.raises(TypeError, match="Give its `scope`"):
        NewWork.of("maintain", Trial(said=SECRET))
    with pytest.raises(TypeError, match=r"would skip Hidden\.reason"):

        class Hidden(Payload):
            reason: UserText


def test_text_in_any_field_of_a_fact_is_forgotten_and_cannot_be_written_again(world):
    def write():
        facts = [fact(name, **secret_in(Record, name)) for name in text_fields(Record)]
        edits = [Edit(id=f"edited {name}", **secret_in(Edit, name)) for name in text_fields(Edit)]
        commit(world.engine, Outcome(add=[*facts, *(fact(edit.id) for edit in edits)], edit=edits))
        return {r.id for r in world.engine.memories.select(None) if SECRET in r.model_dump_json()}

    # A fact's `context` is derived from its other fields.
    assert write() >= set(text_fields(Record)) - {"context"}
    world.post("/v1/forget", {"matching": SECRET})
    assert files_holding(world.home.path, "zanzibar") == []
    assert write() == set()


def test_only_the_known_writers_store_text():
    """Whatever else writes goes through `commit`, which checks the tombstones."""
    sources = [path for part in ("engram", "tasks", "flows") for path in (ROOT / part).rglob("*.py")]
    writers = [path for path in sources if re.search(r"(memories|notes)\.put\(", path.read_text())]
    assert sorted(str(path.relative_to(ROOT / "engram")) for path in writers) == [
        "context/copies.py",
        "context/stable.py",
        "forgetting/journal.py",
        "operations/backup/restore.py",
        "operations/owner.py",
        "pipeline/commit.py",
    ]

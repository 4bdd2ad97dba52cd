"""A large request is refused quickly, and holds up no other."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from fastapi.exceptions import RequestValidationError

from engram.model import fields
from engram.operations import intake

EVENT = {"id": "e", "session": {"id": "s"}}
UNKNOWN = {f"field{number}": 0 for number in range(1_000)}


def test_a_body_full_of_faults_is_refused_at_its_first_ones(world, monkeypatch):
    found, make = [], RequestValidationError.__init__

    def counting(self, errors, **more):
        found.append(len(errors))
        make(self, errors, **more)

    monkeypatch.setattr(RequestValidationError, "__init__", counting)
    for path, body, field in [
        ("/v1/events", [EVENT | {"type": "turn", "messages": [{}] * 100}] * 100, "0.messages.0.role"),
        ("/v1/events", EVENT | {"type": "bookmarks", "items": [{"tags": [0] * 100}] * 100}, "items.0.url"),
        ("/v1/events", EVENT | {"type": "session_end"} | UNKNOWN, "field0"),
        (
            "/v1/context",
            {"session": {"id": "s"}, "recent": [{}] * 1_000, "tools": [0] * 1_000},
            "recent.0.role",
        ),
        ("/v1/recall", {"query": "bees", "session": {"id": "s"} | UNKNOWN}, "session.field0"),
        ("/v1/forget", {"ids": [0] * 1_000}, "ids.0"),
    ]:
        assert world.http.post(path, json=body).json()["detail"].startswith(f"{field}: ")
        assert found.pop() < 50, field


def test_others_are_answered_while_a_large_body_is_checked(world, monkeypatch):
    checking, answered = threading.Event(), threading.Event()

    def slowly(_, text):
        if text.startswith("Large"):
            checking.set()
            assert answered.wait(20), "the other request had to wait"
        return text

    monkeypatch.setattr(fields, "_LONE_SURROGATE", SimpleNamespace(sub=slowly))
    messages = [{"role": "user", "content": "Large" + " " * 1_000_000}]
    with ThreadPoolExecutor() as threads:
        large = threads.submit(world.send, "turn", "s", messages=messages)
        assert checking.wait(60)
        world.turn("other", "Hello.")
        answered.set()
        large.result()


def test_a_long_list_lets_go_of_the_ledger_between_its_parts(world, monkeypatch):
    stored, clean = [], intake.clean

    def counting(text):
        stored.append(world.engine.ledger.db.value("SELECT count(*) FROM seen"))
        return clean(text)

    monkeypatch.setattr(intake, "clean", counting)
    monkeypatch.setattr(intake, "_ITEMS_AT_ONCE", 2)
    turn = EVENT | {"type": "turn", "messages": [{"role": "user", "content": "Hello."}]}
    assert world.post("/v1/events", [turn | {"id": key} for key in "abcda"]) == {
        "accepted": 4,
        "duplicates": 1,
    }
    assert stored == [0, 0, 2, 2, 4]

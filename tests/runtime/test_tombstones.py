"""What arrives after something was forgotten."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.hooks.imports import queue_part
from engram.runtime.tombstones.digests import Hasher, PhraseFinder
from engram.runtime.tombstones.wording import cut, words
from engram.sources.detect import read_file
from engram.sources.parts import Options, parts_of
from engram.storage.lance import where
from engram.text.sentences import Span
from tests.support.traces import traces

ADDRESS = "I live at 14 Quince Lane"


def said(world):
    return sorted(record.text for record in world.engine.memories.select(where.EPISODES))


def ingest(world, path):
    for part in parts_of(read_file(path, world.engine.zone), path):
        queued = queue_part(world.engine, part, Options())
    world.settle()
    return queued.records[str(path)]


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def test_saying_it_again_is_learned_but_a_late_message_is_not(world):
    world.talk("s", f"{ADDRESS}.")
    world.post("/v1/forget", {"session": {"id": "s"}, "matching": "14 Quince Lane"})
    world.turn("other", f"I play the cello. {ADDRESS}.", at=ago(hours=2))
    world.settle()
    assert traces("quince", world.home) == [] and "I play the cello." in said(world)
    world.restart()
    world.talk("s", f"{ADDRESS}.")
    assert any(
        "Quince" in fact["text"] for fact in world.facts(type="profile") + world.facts(type="observation")
    )
    assert "Quince" in world.told("new", "Where do I live?")
    assert "Quince" in world.remember("The parcel goes to 14 Quince Lane")["text"]


@pytest.mark.parametrize(
    ("session", "asked"),
    [
        ("s", {"content": "Please forget where I live, the Quince place."}),
        ("reached-over-mcp", {"content": "Lupakan alamatku di Quince."}),
        ("s", {"content": "Delete what you know about Quince."}),
        ("s", {"content": "Unohda Quince-osoitteeni.", "at": "a moment ago"}),
    ],
)
def test_the_turn_that_asked_is_not_kept(world, session, asked):
    fact = world.remember(ADDRESS)
    asked = {**asked, "at": ago(seconds=5)} if "at" in asked else asked
    world.post("/v1/forget", {"session": {"id": "s"}, "ids": [fact["id"]]})
    messages = [
        {"role": "user", "id": "1", **asked},
        {"role": "assistant", "id": "2", "content": "Quince: OK."},
    ]
    world.send("turn", session, messages=messages)
    world.turn(session, "Delete the build folder, and don't forget the cache.", "Done.")
    world.settle()
    assert traces("quince", world.home) == []
    assert said(world) == ["Delete the build folder, and don't forget the cache.", "Done."]


def test_lines_of_the_users_files_are_named_and_neither_learned_nor_injected(make_world, tmp_path):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    notes = workspace / "MEMORY.md"
    text = "# Notes\n\n- The spare key is at **14 Quince\n  Lane**.\n- The boiler is serviced in May.\n"
    notes.write_text(text)
    (workspace / "OBSERVATIONS.md").write_text(
        "# Observations\n\n## 2026-01-05\n- 🔴 (09:00) Moved to 14 Quince Lane\n"
    )
    world = make_world(agents={"main": {"workspace": workspace}})
    world.run("sync-workspace", triggered=False)
    world.talk("s", "I prefer green tea to coffee.")
    assert "Quince" in world.told("next")
    world.settle()

    answer = world.post("/v1/forget", {"matching": "Quince Lane"})

    own = [str(notes)]
    assert answer["files"] == own and notes.read_text() == text
    notes.write_text(text + "- Bins go out on Tuesday.\n- Taxis cannot find Quince Lane.\n")
    world.run("sync-workspace", triggered=False)
    told = world.told("later", "Where is the spare key?")
    world.settle()
    assert "boiler" in told and "Bins" in told
    assert sorted(traces("quince", world.home, workspace)) == own
    assert (
        world.post("/v1/forget", {"session": {"id": "a", "user": "ana"}, "matching": "Quince"})["files"] == []
    )


@pytest.fixture
def chat(tmp_path):
    path = tmp_path / "chat.json"
    lines = [("user", f"{ADDRESS}. I play the cello."), ("assistant", "Noted."), ("user", "I prefer tea.")]
    path.write_text(json.dumps([{"role": role, "content": content} for role, content in lines]))
    return path


@pytest.mark.parametrize("request_body", [{"matching": "quince"}, {"all": True}])
def test_importing_again_does_not_bring_it_back(world, chat, request_body):
    ingest(world, chat)
    assert world.post("/v1/forget", request_body)["files"] == [str(chat)]
    left = said(world)
    chat.touch()
    ingest(world, chat)
    assert traces("quince", world.home) == [] and said(world) == left


def test_a_forgotten_bookmark_stays_away_under_another_title(world):
    world.send("bookmarks", "s", items=[{"url": "https://clinic.test/visit", "title": "Booking a visit"}])
    world.settle()
    world.post("/v1/forget", {"ids": [world.facts()[0]["id"]]})
    world.send("bookmarks", "s", items=[{"url": "https://clinic.test/visit", "title": "Appointments"}])
    world.settle()
    assert traces("clinic.test", world.home) == []


def test_an_import_can_be_undone_and_made_again(world, chat):
    kept = world.remember("My cat is called Biscuit")
    record = ingest(world, chat)
    before = said(world)
    assert world.post("/v1/forget", {"record": record})["episodes"] == 3
    assert [fact["id"] for fact in world.facts()] == [kept["id"]] and traces("quince", world.home) == []
    ingest(world, chat)
    assert said(world) == before


def test_tombstones_follow_a_sender_who_turns_out_to_be_the_owner(world):
    session = {"id": "s", "user": "telegram:7"}
    world.turn(session, f"{ADDRESS}.", at=ago(days=1))
    world.post("/v1/forget", {"session": session, "matching": "Quince Lane"})
    world.restart(owner={"ids": ["telegram:7"], "timezone": "UTC"})
    world.turn("local", f"{ADDRESS}.", at=ago(days=1))
    world.settle()
    assert traces("quince", world.home) == []


_WORDS = st.lists(st.sampled_from(["a", "Bb", "c", "14", "猫", "é"]), max_size=12)


@given(_WORDS, _WORDS.filter(bool), st.sampled_from([" ", ", ", "**\n"]))
def test_a_phrase_is_found_by_its_digest_exactly_where_it_occurs(text_words, phrase_words, gap):
    hasher, text, phrase = Hasher("salt"), gap.join(text_words), words(" ".join(phrase_words[:3]))
    found = [
        span.of(text) for _, span in PhraseFinder(hasher, [(hasher.phrase(phrase), len(phrase))]).find(text)
    ]
    windows = [words(text)[start : start + len(phrase)] for start in range(len(text_words))]
    assert [words(each) for each in found] == [window for window in windows if window == phrase]
    assert hasher.phrase(phrase) != Hasher("pepper").phrase(phrase)


@given(st.text("ab X.!\n-1", max_size=40))
def test_cutting_removes_every_hit_and_invents_nothing(text):
    rest = cut(text, lambda part: [Span(at, at + 1) for at, char in enumerate(part) if char == "X"])
    remaining = iter(text)
    assert "X" not in rest and all(char in remaining for char in rest)
    assert rest == text or "X" in text


def test_cutting_keeps_the_other_sentences_and_lines():
    text = "One. Two X two. Three.\n- four X\n- five"
    assert cut(text, lambda part: [Span(part.index("X"), part.index("X") + 1)] if "X" in part else []) == (
        "One. Three.\n- five"
    )

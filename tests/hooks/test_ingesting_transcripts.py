import json

from engram.sources import parts
from engram.storage.lance import where
from tests.support.chats import WHEN, chatgpt, json_lines, openclaw_events
from tests.support.importing import ingest, send_file, texts, writes
from tests.support.scripted_model import http_error

WALNUTS = "My sister Ines is allergic to walnuts."


def episodes(world):
    return sorted(world.engine.memories.select(where.EPISODES), key=lambda each: (each.said_at, each.seq))


def chat(*said):
    return json.dumps([chatgpt("c1", *said)])


def test_old_chats_give_episodes_and_facts_with_their_dates_and_start_no_session(world, tmp_path):
    record = ingest(world, tmp_path / "export", chat(WALNUTS, "Noted.", "Help me plan a trip to Oslo."))
    (fact,) = world.facts(record=record)
    assert "walnuts" in fact["text"] and fact["said_at"].startswith("2025-03-20T08:15")
    found = world.recall("travel to Norway", kinds=["episode"])[0]
    assert ("Oslo" in found["text"], found["source"]["record"]) == (True, record)
    assert world.engine.ledger.sessions.idle_periods(float("inf")) == []
    assert "Current task" not in world.told("new")


def test_a_transcript_that_grew_adds_only_its_new_messages_in_their_places(world, tmp_path):
    path = tmp_path / "export"
    ingest(world, path, chat("One", "Which ferry?"))
    before = writes(world)
    ingest(world, path)
    assert writes(world) == before
    ingest(world, path, chat("One", "Which ferry?", "The early one"))
    stored = episodes(world)
    assert [(each.seq, each.text) for each in stored] == [
        (1, "One"),
        (2, "Which ferry?"),
        (3, "The early one"),
    ]
    assert "early" in stored[1].context and "ferry" in stored[2].context


def test_a_chat_keeps_its_order_across_parts_also_when_sent_twice(world, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_MESSAGES_PER_PART", 3)
    said = [f"What is item {number}?" for number in range(8)]
    for _ in range(2):
        send_file(world, tmp_path / "export", chat(*said))
    world.settle()
    assert [(each.seq, each.text) for each in episodes(world)] == list(enumerate(said, 1))


def test_a_turn_that_was_captured_live_is_not_stored_again(world, tmp_path):
    world.turn("s1", WALNUTS, "Noted.")
    world.turn("another id", "The ferry leaves at eight.", "Good.", at=WHEN.isoformat())
    world.settle()
    said = [WALNUTS, "Noted.", "The ferry leaves at eight.", "Good.", "I row.", "Noted."]
    turns = [("assistant" if index % 2 else "user", text) for index, text in enumerate(said)]
    for _ in range(2):
        ingest(world, tmp_path / "s1.jsonl", json_lines(openclaw_events(*turns)))
    assert sorted(each.text for each in episodes(world)) == sorted(said)


def test_a_turn_that_arrives_live_after_its_import_is_not_stored_again(world, tmp_path):
    said = [WALNUTS, "Noted.", "The ferry leaves at eight.", "Good.", "yes", "Done.", "I row on the Tay."]
    turns = [("assistant" if index % 2 else "user", text) for index, text in enumerate(said)]
    ingest(world, tmp_path / "s1.jsonl", json_lines(openclaw_events(*turns)))
    world.turn("s1", WALNUTS, "Noted.")
    world.turn("another id", "The ferry leaves at eight.", "Good.", at=WHEN.isoformat())
    world.turn("s1", "I row on the Tay.", "The import came before this answer.")
    world.end("s1")
    world.settle()
    said.append("The import came before this answer.")
    assert sorted(each.text for each in episodes(world)) == sorted(said)
    assert [fact["count"] for fact in world.facts() if "walnuts" in fact["text"]] == [1]

    again = [("s1", WALNUTS, "Noted."), ("s1", "yes", "Done."), ("s2", "I row on the Tay.", "Noted.")]
    for session, prompt, answer in again:
        world.turn(session, prompt, answer)
        said += [prompt, answer]
    world.settle()
    assert sorted(each.text for each in episodes(world)) == sorted(said)


def test_each_sender_and_group_gets_its_own_scope(make_world, tmp_path):
    world = make_world(owner={"ids": ["telegram:7"]})
    private = openclaw_events(("user", "I keep bees.", "7"), ("user", "I keep goats.", "8"))
    group = openclaw_events(("user", "I keep ducks.", "7"), session="s2")
    rows = [{"session_id": "s1", "session_key": "agent:main:main", "event": event} for event in private]
    rows += [{"session_id": "s2", "session_key": "agent:main:telegram:group:-5", "event": e} for e in group]
    ingest(world, tmp_path / "rows.jsonl", json_lines(rows))
    assert {each.text: (each.scope, each.sender) for each in episodes(world)} == {
        "I keep bees.": ("user:owner", "owner"),
        "I keep goats.": ("user:telegram:8", "telegram:8"),
        "I keep ducks.": ("group:telegram:-5", "owner"),
    }


def test_the_caller_can_say_whose_chats_they_are(world, tmp_path):
    ingest(world, tmp_path / "export", chat(WALNUTS), user="ana", agent="cook", project="menu")
    assert [(each.scope, each.agent, each.project) for each in episodes(world)] == [
        ("user:ana", "cook", "menu")
    ]


def test_a_correction_in_an_old_chat_supersedes_what_it_corrected(world, tmp_path):
    said = ["My editor is Vim.", "You use Vim.", "No, actually I use Helix, not Vim."]
    ingest(world, tmp_path / "export", chat(*said))
    assert [(fact["type"], "Helix" in fact["text"]) for fact in world.facts(status="active")] == [
        ("correction", True)
    ]


def test_an_old_introduction_does_not_replace_a_newer_one(world, tmp_path):
    world.talk("s", "Call me Sam.")
    ingest(world, tmp_path / "export", chat("Call me Samuel."))
    assert ["Samuel" in text for text in texts(world, type="profile")] == [False]


def test_episodes_do_not_wait_for_the_model_which_is_asked_only_when_allowed(make_world, model, tmp_path):
    world = make_world(llm=model.settings())
    ingest(world, tmp_path / "first", json.dumps([chatgpt("c0", "I keep bees.")]))
    assert model.requests == []
    model.always(http_error(503))
    model.when("allergic to walnuts", "Ines is allergic to walnuts")
    record = ingest(world, tmp_path / "second", chat(WALNUTS), use_model=True)
    assert (len(episodes(world)), texts(world, record=record)) == (2, [])
    model.always(None)
    world.skip_delays()
    world.settle()
    assert texts(world, record=record) == ["Ines is allergic to walnuts"]


def test_a_live_turn_that_still_waits_is_not_stored_again(world, tmp_path):
    world.turn("c1", "I keep bees.", "How many hives?", at=WHEN.isoformat())
    send_file(
        world, tmp_path / "c.json", json.dumps([chatgpt("c1", "I keep bees.", "How many hives?", "Six.")])
    )
    world.settle(held=["capture"])
    world.settle()
    assert sorted(each.text for each in episodes(world)) == ["How many hives?", "I keep bees.", "Six."]

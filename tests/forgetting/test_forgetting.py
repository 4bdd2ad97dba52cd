"""What forgetting removes, and what it leaves."""

import json
import secrets
import sqlite3
from contextlib import closing

import pytest

from engram.base.errors import NotFound
from engram.domain.outcome import Outcome
from engram.domain.record import Record
from engram.forgetting.forget import forget
from engram.forgetting.journal import resume_forgetting
from engram.hosts.coding.state import SessionState
from engram.model import Session
from engram.model.requests import ForgetRequest
from engram.pipeline.commit import commit
from engram.runtime.callers import locate
from engram.storage.lance import where
from engram.storage.spool import rejected_folder, spool_event, waiting
from tests.support.traces import traces

ADDRESS = "I live at 14 Quince Lane"
CAT = "My cat is called Biscuit"
ANA, BEN = ({"id": "club", "group": "club", "user": user} for user in ("ana", "ben"))


def texts(world, condition=None):
    return sorted(record.text for record in world.engine.memories.select(condition))


def fact_about(world, word, **query):
    return next(f for f in world.facts(**query) if word in f["text"] and f["type"] != "session_summary")


def forget_in(world, choice, word="live"):
    if choice == "ids":
        return world.post("/v1/forget", {"ids": [fact_about(world, word)["id"]]})
    return world.post("/v1/forget", {"matching": "14 QUINCE lane"} if choice == "matching" else {"all": True})


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.mark.parametrize("choice", ["ids", "matching", "all"])
def test_forgotten_text_is_in_no_file_and_a_replay_does_not_bring_it_back(make_world, workspace, choice):
    world = make_world(agents={"main": {"workspace": workspace}})
    said = [f"{ADDRESS}. {CAT}.", "Got it: Quince Lane, number 14. Biscuit is a fine name."]
    messages = [{"role": r, "content": c, "id": r} for r, c in zip(("user", "assistant"), said, strict=True)]
    events = [world.send("turn", "s", messages=messages)]
    events.append(world.turn("s", "I prefer green tea to coffee.", at="2026-01-05T10:00:00Z"))
    child = {"id": "child", "parent": "s"}
    world.send("agent_spawn", child, task="Find a pharmacy near 14 Quince Lane. Note its hours.")
    world.send("agent_end", child, result="The nearest pharmacy to 14 Quince Lane is Orchard Chemist.")
    world.send("tool_result", "s", tool="geocode", input={"q": "14 Quince Lane"}, ok=False, output="No match")
    events.append(world.end("s"))
    world.settle()
    assert "Quince" in world.told("next") and "Quince" in (workspace / "OBSERVATIONS.md").read_text()
    world.settle()

    answer = forget_in(world, choice)

    assert answer["facts"] >= 1 and answer["episodes"] >= 2 and "transcripts" in answer["note"]
    assert traces("quince", world.home, workspace) == []
    for event in [*events, *({**event, "id": f"again-{event['id']}"} for event in events)]:
        world.post("/v1/events", event)
    world.settle()
    told = world.told("next", "Where do I live?")
    assert traces("quince", world.home, workspace) == [] and "Quince" not in told
    if choice == "all":
        assert texts(world) == []
    else:
        assert "Biscuit" in told and "green tea" in told and f"{CAT}." in texts(world, where.EPISODES)
        assert world.get("/v1/sessions/child")["handoff"]["task"] == "Note its hours."
        assert world.engine.memories.count(where.equals(embedded=False)) == 0


def test_the_keyword_index_keeps_none_of_the_words(world):
    def index_bytes():
        return sum(path.stat().st_size for path in world.home.store.glob("memories.lance/_indices/*/*"))

    # The index is compressed, so only its size shows whether it has them.
    fact = world.remember(" ".join(secrets.token_hex(9) for _ in range(200)))
    world.engine.memories.compact()
    before = index_bytes()
    world.post("/v1/forget", {"ids": [fact["id"]]})
    assert index_bytes() < before - 1_800
    world.remember(CAT)
    assert world.recall("Biscuit")[0]["text"] == CAT


@pytest.mark.parametrize("choice", ["ids", "matching"])
def test_a_models_rewordings_go_and_other_facts_of_the_same_sentence_stay(make_world, model, choice):
    model.when("Quince", "The user's home is on Quince Lane", entities=["Quince Lane"])
    model.when("Biscuit", "The user has a cat, Biscuit", entities=["Biscuit", "Quince Lane"])
    model.always({"statements": ["Their street is Quince.", "They have a cat."]}, prompt="summarize")
    world = make_world(llm=model.settings())
    world.talk("s", f"{ADDRESS} and my cat is called Biscuit.", "What should I cook for dinner tonight?")
    assert "is Quince" in world.get("/v1/sessions/s")["summary"]

    forget_in(world, choice, "home is")

    assert traces("quince", world.home) == []
    assert texts(world, where.FACTS) == ["The user has a cat, Biscuit", "They have a cat."]


def test_other_facts_about_the_same_name_stay(world):
    world.turn("s", "My sister Ines is allergic to walnuts.", "I will keep walnuts out of recipes.")
    world.turn("s", "My sister Ines lives in Porto.", "Ines has picked a lovely city.")
    world.talk("s")
    forget_in(world, "ids", "walnuts")
    assert traces("walnut", world.home) == []
    assert fact_about(world, "Porto") and "Ines has picked a lovely city." in texts(world)


def test_a_message_takes_its_facts_with_it_but_a_summary_goes_alone(world):
    world.talk("s", f"{ADDRESS}.", "I prefer green tea to coffee.")
    world.post("/v1/forget", {"ids": [world.facts(type="session_summary")[0]["id"]]})
    assert world.get("/v1/sessions/s")["summary"] is None
    assert fact_about(world, "green tea") and fact_about(world, "Quince")
    world.post("/v1/forget", {"ids": [world.recall("Quince Lane", kinds=["episode"])[0]["id"]]})
    assert traces("quince", world.home) == [] and fact_about(world, "green tea")


@pytest.mark.parametrize("named", ["source", "reflection"])
def test_a_reflection_and_its_sources(world, named):
    first, other = world.remember(ADDRESS), world.remember("The garden faces south")
    fields = world.engine.memories.get([first["id"]])[first["id"]].model_dump()
    fields |= {
        "id": "r" * 24,
        "text": "Home is a house with a sunny garden",
        "tags": ["reflection"],
        "slot": None,
    }
    commit(world.engine, Outcome(add=[Record(**fields | {"evidence": [first["id"], other["id"]]})]))
    world.post("/v1/forget", {"ids": [first["id"] if named == "source" else "r" * 24]})
    assert texts(world) == (["The garden faces south"] if named == "source" else [])


def test_matching_is_literal_in_any_case(world):
    matches = {
        "年糕": "我的猫叫年糕，每周三去看兽医",
        "QUITTENSTRASSE": "Ich wohne in der Quittenstraße 4",
        "cafe\u0301 zoe\u0308": "We met at Café Zoë",
        "o'neil-50%_": "The gate code is O'Neil-50%_x",
        "northwind": "My employer is Northwindtraders",
        "quince lane": "The flat is at 14 Quince\nLane",
    }
    for text in [*matches.values(), "About 50 of Neil's people came"]:
        world.remember(text)
    for pattern in (".*", "%%", "' OR 1=1 --", "50%!"):
        assert world.post("/forget/preview", {"matching": pattern})["facts"] == 0
    assert [world.post("/v1/forget", {"matching": text})["facts"] for text in matches] == [1] * len(matches)
    assert texts(world) == ["About 50 of Neil's people came"]


def test_an_unknown_or_foreign_id_is_an_error_and_nothing_goes(world):
    own, anas = world.remember(ADDRESS), world.remember(ADDRESS, {"id": "a", "user": "ana"})
    for body in ({"ids": [own["id"], "nothing"]}, {"ids": [anas["id"]]}, {"record": "nothing"}):
        assert world.http.post("/v1/forget", json=body).status_code == 404
    for body in ({}, {"matching": " "}, {"ids": []}, {"all": True, "matching": "x"}):
        assert world.http.post("/v1/forget", json=body).status_code == 422
    assert len(texts(world)) == 2
    world.post("/v1/forget", {"matching": "quince"})
    world.post("/v1/forget", {"all": True})
    assert [fact["id"] for fact in world.facts(user="ana")] == [anas["id"]]


def test_in_a_group_a_member_reaches_only_their_own_words(world):
    anas, bens = (world.remember("I am allergic to walnuts", session) for session in (ANA, BEN))
    place = locate(world.engine, Session(**ANA))
    with pytest.raises(NotFound):
        forget(world.engine, place, ForgetRequest(ids=[bens["id"]]), own_only=True)
    forget(world.engine, place, ForgetRequest(ids=[anas["id"]]), own_only=True)
    assert [fact["id"] for fact in world.facts(group="club")] == [bens["id"]]
    world.turn(BEN, "I am allergic to walnuts", at="2026-01-05T10:00:00Z")
    world.settle()
    assert "I am allergic to walnuts" in texts(world, where.EPISODES)


def test_a_child_wipes_only_its_own_scope_and_a_stranger_nothing(world):
    world.remember(CAT, "s")
    world.remember(ADDRESS, {"id": "child", "parent": "s"})
    assert world.post("/v1/forget", {"session": {"id": "child", "user": "eve"}, "all": True})["facts"] == 0
    assert world.post("/v1/forget", {"session": {"id": "child"}, "all": True})["facts"] == 1
    assert texts(world) == [CAT]


def test_a_conflict_closes_and_the_feed_and_the_prompt_follow(world):
    old, new = world.remember("The standup is in room Juniper"), world.remember("Standups are held in Cedar")
    commit(world.engine, Outcome(conflicts=[(old["id"], new["id"])]))
    untouched = world.context(ANA)["stable"]
    assert "Juniper" in world.context("s")["stable"]
    world.post("/v1/forget", {"ids": [old["id"]]})
    assert world.engine.ledger.conflicts.all_open() == []
    assert [fact["status"] for fact in world.facts()] == ["active"]
    assert ("forgotten", old["id"]) in [(c["op"], c["id"]) for c in world.get("/v1/changes")["results"]]
    stable = world.context("s")["stable"]
    assert "Juniper" not in stable and "Cedar" in stable and world.context(ANA)["stable"] == untouched


def test_pending_failed_and_spooled_work_loses_the_text_and_keeps_the_rest(world):
    world.turn("failed", f"{CAT}. {ADDRESS}.")
    world.engine.ledger.db.run("UPDATE work SET state = 'failed', error = 'x'")
    world.turn("waiting", f"{ADDRESS}. I prefer green tea.", "So 14 Quince Lane it is.")
    world.send(
        "bookmarks", "s", items=[{"url": "https://maps.test/14 Quince Lane"}, {"url": "https://tea.test/"}]
    )
    said = [{"role": "user", "content": f"I play the cello. {ADDRESS}."}]
    spool_event(world.home, {"id": "e", "type": "turn", "session": {"id": "s"}, "messages": said})
    failure = {"tool": "map", "ok": False, "input": {"id": "14 Quince Lane"}, "output": "No 14 Quince Lane"}
    spool_event(world.home, {**world.send("tool_result", "s", **failure), "id": "spooled"})
    SessionState(world.home, "s").hold_task("Explore", "Find 14 Quince Lane on a map.")
    rejected_folder(world.home).mkdir()
    (rejected_folder(world.home) / "torn.json").write_text(f'{{"content": "{ADDRESS}')

    assert world.post("/v1/forget", {"matching": "14 Quince Lane"})["episodes"] == 3

    assert traces("quince", world.home) == []
    world.post("/v1/events", json.loads(waiting(world.home)[0].read_text()))
    world.engine.ledger.work.retry(failed_too=True)
    world.settle()
    assert {f"{CAT}.", "I prefer green tea.", "I play the cello.", "Bookmark: https://tea.test/"} <= {
        *texts(world)
    }


def test_a_saved_result_loses_the_text_and_keeps_the_rest(world, monkeypatch):
    world.turn("s", f"{ADDRESS}. {CAT}.")
    world.end("s")
    world.settle(held=["summarize-session"])
    with monkeypatch.context() as patch:
        patch.setattr(world.engine.memories, "put", fail_to_write)
        world.run("summarize-session")
    assert "Quince" in world.engine.ledger.db.value("SELECT result FROM work WHERE result IS NOT NULL")
    forget_in(world, "matching")
    assert traces("quince", world.home) == []
    world.skip_delays()
    world.settle()
    assert fact_about(world, "Biscuit") and traces("quince", world.home) == []


def test_a_run_in_flight_does_not_bring_it_back(make_world, model):
    world = make_world(llm=model.settings())
    model.when("Quince", "Their street is named after the quince")

    def forget_meanwhile(request):
        forget_in(world, "matching")
        return model.answer(request)

    model.queue(forget_meanwhile)
    world.talk("s", f"{ADDRESS}.", f"{CAT}.")
    assert traces("quince", world.home) == [] and world.status()["work"]["waiting"] == 0


def fail_to_write(*_):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize("step", ["put", "scrub"])
def test_forgetting_that_was_interrupted_is_finished_at_the_next_start(world, monkeypatch, step):
    world.talk("s", f"{ADDRESS}. {CAT}.")
    monkeypatch.setattr(world.engine.memories, step, fail_to_write)
    assert world.http.post("/v1/forget", json={"matching": "Quince"}).status_code == 507
    assert any("Forgetting is not finished" in problem for problem in world.status()["problems"])
    world.restart()
    assert traces("quince", world.home) == [] and f"{CAT}." in texts(world, where.EPISODES)


def test_it_does_not_claim_success_while_another_program_holds_the_ledgers_log(world):
    world.turn("s", f"{ADDRESS}.")
    world.engine.ledger.db.run("PRAGMA busy_timeout = 10")
    with closing(sqlite3.connect(world.home.ledger, isolation_level=None)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM work").fetchall()
        answer = world.http.post("/v1/forget", json={"matching": "Quince"})
        assert answer.status_code == 503 and "Another program" in answer.text
    resume_forgetting(world.engine)
    assert traces("quince", world.home) == [] and not any(
        "Forgetting" in p for p in world.status()["problems"]
    )

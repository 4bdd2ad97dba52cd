"""`engram relearn`: what goes, what comes, and all that it leaves alone."""

import json

import pytest

from engram.base.errors import Unavailable
from engram.base.ids import random_id
from engram.domain.note import Note
from engram.domain.outcome import Edit, Outcome
from engram.hooks.relearn import apply, plan
from engram.model import Session
from engram.model.requests import EditRequest
from engram.operations.editing import edit_fact
from engram.pipeline.commit import commit
from engram.runtime.callers import locate
from engram.storage.lance import where
from tests.support.driver import files_holding
from tests.support.listening import listening
from tests.support.service import run_engram
from tests.support.world import World

RIDDLE = "A riddle for you: I have three apples and eat one, how many are left?"
JUNK = "I have three apples"
BANDUNG = "Remember that my sister Maya lives in Bandung."
MOVED = "No, my sister Maya lives in Cimahi, not Bandung."
ELSEWHERE = "What is the capital of Peru?"


def message(world, text):
    return world.engine.memories.select(where.all_of(where.EPISODES, where.equals(text=text)))[-1]


def plant(world, said, text, **fields):
    """A fact as an earlier extractor drew it from the message `said`. Returns its id."""
    source = message(world, said)
    drawn = {"kind": "fact", "type": "observation", "made_by": "rules", "role": None, "seq": 0}
    own = {"id": random_id(), "text": text, "quote": said, "evidence": [source.id], "status": "active"}
    fact = source.model_copy(update=drawn | own | fields)
    replaced = [Edit(id=key, status="superseded") for key in fact.supersedes]
    commit(world.engine, Outcome(add=[fact], edit=replaced))
    world.settle()
    return fact.id


def plant_correction(world, said, text, *replaced, **fields):
    return plant(world, said, text, type="correction", tags=["correction"], supersedes=[*replaced], **fields)


def unlearned(world, session, *said):
    """A conversation in which an earlier extractor found nothing."""
    before = set(world.engine.memories.ids(where.FACTS))
    for text in said:
        world.turn(session, text)
    world.end(session)
    world.run("capture")
    world.engine.ledger.db.run("DELETE FROM work WHERE hook != 'enrich'")
    world.settle()
    assert set(world.engine.memories.ids(where.FACTS)) == before


def planned(world):
    response = world.http.post("/relearn/plans")
    assert response.is_success, response.text
    last = json.loads(response.text.split("\n")[-2])
    assert "plan" in last, last
    return last


def changes(shown):
    report = shown.get("report", {})
    return {
        key: [item["text"] for item in report[key]] for key in ("retire", "add", "restore") if key in report
    }


def confirm(world, shown):
    world.post(f"/relearn/plans/{shown['plan']}/apply")
    world.settle()


def relearn(world):
    """Every use also checks that no message changes, and that a second time changes nothing."""
    messages, shown = rows(world, where.EPISODES), planned(world)
    confirm(world, shown)
    assert rows(world, where.EPISODES) == messages
    after, again = rows(world), planned(world)
    confirm(world, again)
    assert changes(again) == {} and rows(world) == after
    return changes(shown)


def rows(world, condition=None):
    return {record.id: record for record in world.engine.memories.select(condition)}


def current(world, word):
    facts = rows(world, where.OWN_FACTS).values()
    return [fact for fact in facts if word.lower() in fact.text.lower()]


@pytest.fixture
def junk(world):
    world.talk("riddle", RIDDLE)
    return plant(world, RIDDLE, JUNK, quote=JUNK, in_log=True)


def test_junk_leaves_the_prompt_and_stays_as_history(world, junk):
    assert f"- {JUNK} (" in world.told("next")
    assert JUNK in relearn(world)["retire"]
    assert f"- {JUNK} (" not in world.told("next")
    assert junk not in [found["id"] for found in world.recall("three apples")]
    assert junk in [found["id"] for found in world.recall("three apples", history=True)]
    assert JUNK in [fact["text"] for fact in world.facts(status="superseded", tag="withdrawn")]


def test_the_message_behind_junk_is_still_recalled(world):
    said = "The zorbulator manual says to prime the valve twice before ignition, so summarise that for me."
    unlearned(world, "s", said)
    junk = plant(world, said, "prime it twice", quote="prime")
    relearn(world)
    assert rows(world)[junk].status == "superseded"
    assert said in world.context("next", "how is the zorbulator valve primed?")["recalled"]


def test_what_was_missed_comes_with_its_date_and_source(world):
    unlearned(world, "old", BANDUNG)
    added = relearn(world)["add"]
    [fact] = current(world, "Bandung")
    source = message(world, BANDUNG)
    assert fact.text in added and (fact.said_at, fact.evidence) == (source.said_at, [source.id])


def test_what_todays_methods_learned_is_left_as_it_is(world):
    world.talk("one", "Call me Kibi.", BANDUNG, RIDDLE, "Remember that I use pnpm.", ELSEWHERE)
    world.talk("two", MOVED, "Remember that I use pnpm.", "Call me Kib from now on.")
    assert current(world, "Cimahi")
    assert relearn(world) == {}


def test_showing_changes_nothing(world, junk):
    before = rows(world)
    assert changes(planned(world))
    world.settle()
    assert rows(world) == before


def test_a_fact_that_a_false_correction_superseded_is_current_again(world):
    world.talk("one", BANDUNG)
    world.talk("two", ELSEWHERE)
    [true] = current(world, "Bandung")
    plant_correction(
        world, ELSEWHERE, "Maya lives in Peru, not Bandung", true.id, wrong="Bandung", right="Peru"
    )
    assert true.text in relearn(world)["restore"]
    assert [fact.id for fact in current(world, "Maya")] == [true.id]
    world.turn("three", "Remember that Maya works in Bandung.", at="2020-01-01T00:00:00Z")
    world.talk("three")
    assert current(world, "works in Bandung"), "the false correction goes on outdating facts"


def test_a_garbled_correction_gives_way_to_the_true_one(world):
    world.talk("one", BANDUNG, "Remember that my cat is called Mochi.")
    unlearned(world, "two", MOVED)
    [bandung], [cat] = current(world, "Bandung"), current(world, "Mochi")
    plant_correction(world, MOVED, "Maya lives in Cimahi (not Mochi)", cat.id, wrong="Mochi")
    shown = relearn(world)
    [correction] = current(world, "Maya")
    assert "Cimahi" in correction.text and correction.supersedes == [bandung.id]
    assert [fact.id for fact in current(world, "Mochi")] == [cat.id]
    assert bandung.text in shown["retire"] and shown["restore"] == [cat.text]


def test_a_corrected_value_does_not_return_when_its_correction_is_reworded(world):
    world.talk("one", BANDUNG)
    unlearned(world, "two", MOVED)
    [old] = current(world, "Bandung")
    plant_correction(world, MOVED, "Cimahi it is (not Bandung)", old.id, wrong="Bandung")
    assert "restore" not in relearn(world)
    [correction] = current(world, "Bandung")
    assert correction.supersedes == [old.id] and "Maya" in correction.text


def test_a_missed_fact_that_was_corrected_since_does_not_come(world):
    unlearned(world, "one", BANDUNG)
    unlearned(world, "two", MOVED)
    relearn(world)
    assert [fact.type for fact in current(world, "Maya")] == ["correction"]


def test_a_name_that_junk_replaced_is_current_again(world):
    world.talk("one", "Call me Kibi.")
    world.talk("two", ELSEWHERE)
    plant(world, ELSEWHERE, "My name is Peru", type="profile", slot="name")
    assert not current(world, "Kibi")
    relearn(world)
    assert current(world, "Kibi") and not current(world, "Peru")


def test_what_the_user_stored_or_wrote_in_a_file_is_untouched(make_world, tmp_path):
    (tmp_path / "MEMORY.md").write_text("- I have four pears\n")
    world = make_world(agents={"main": {"workspace": str(tmp_path)}})
    world.run("sync-workspace", triggered=False)
    world.talk("riddle", RIDDLE)
    junk = plant(world, RIDDLE, JUNK)
    assert world.remember(JUNK)["id"] == junk
    world.remember("how many are left?")
    world.settle()
    before = rows(world, where.OWN_FACTS)
    assert current(world, "four pears")
    relearn(world)
    assert rows(world, where.OWN_FACTS) == before
    assert (tmp_path / "MEMORY.md").read_text() == "- I have four pears\n"


@pytest.mark.parametrize(
    ("stored", "said"),
    [
        ("My sister Maya lives in Bandung", BANDUNG),
        ("My sister Maya lives in Jakarta", BANDUNG),
        ("My sister Maya lives in Bandung", MOVED),
        ("Call me Kibi", "Call me Bob."),
    ],
)
def test_nothing_that_comes_changes_what_the_user_stored(world, stored, said):
    key = world.remember(stored)["id"]
    world.settle()
    unlearned(world, "later", said)
    before = rows(world)[key]
    relearn(world)
    assert rows(world)[key] == before


def edit(world, key, text):
    return edit_fact(world.engine, locate(world.engine, Session(id="api")), key, EditRequest(text=text)).id


@pytest.mark.parametrize("when", ["before it is shown", "before it is confirmed"])
def test_an_edit_stands_and_the_old_words_do_not_return(world, when):
    unlearned(world, "old", BANDUNG)
    old = plant(world, BANDUNG, "sister, Bandung")
    shown = planned(world)
    new = edit(world, old, "Maya is my cousin")
    world.settle()
    before = rows(world)
    confirm(world, shown) if when == "before it is confirmed" else relearn(world)
    assert rows(world) == before and before[new].status == "active" and not current(world, "Bandung")


@pytest.mark.parametrize("keep", ["old", "new", "both"])
def test_a_resolved_conflict_stays_resolved(world, keep):
    world.talk("one", RIDDLE)
    world.talk("two", ELSEWHERE)
    ids = [plant(world, RIDDLE, "I live in Oslo"), plant(world, ELSEWHERE, "I live in Lima")]
    [conflict] = world.get("/v1/conflicts")["results"]
    world.post(f"/v1/conflicts/{conflict['id']}/resolve", {"keep": keep})
    world.settle()
    before = world.engine.memories.get(ids)
    relearn(world)
    assert world.engine.memories.get(ids) == before


def test_an_open_conflict_with_junk_ends(world):
    world.talk("one", "Remember that I live in Oslo.")
    world.talk("two", ELSEWHERE)
    plant(world, ELSEWHERE, "I live in Lima")
    assert world.get("/v1/conflicts")["results"]
    relearn(world)
    assert not world.get("/v1/conflicts")["results"]
    assert [fact.status for fact in current(world, "I live")] == ["active"]


@pytest.mark.parametrize("how", ["ids", "matching"])
def test_nothing_forgotten_comes_back(world, how):
    said = "Remember that I live at 14 Quince Lane. Remember that my cat is called Biscuit."
    unlearned(world, "old", said)
    key = plant(world, said, "home: 14 Quince Lane", quote="I live at 14 Quince Lane")
    world.post("/v1/forget", {how: [key] if how == "ids" else "quince lane"})
    assert "Quince" not in str(relearn(world)) and current(world, "Biscuit")
    assert files_holding(world.home.path, "quince", any_case=True) == []


def test_a_forgotten_summary_is_not_written_again(world):
    world.talk("one", BANDUNG, "Remember that I use pnpm.")
    world.post("/v1/forget", {"ids": [world.facts(type="session_summary")[0]["id"]]})
    relearn(world)
    assert not world.facts(type="session_summary")


def test_forgetting_reaches_a_plan_that_is_shown_or_waits(world):
    unlearned(world, "one", BANDUNG, "Remember that I live at 14 Quince Lane.")
    shown = planned(world)
    world.post("/v1/forget", {"matching": "Bandung"})
    refused = world.http.post(f"/relearn/plans/{shown['plan']}/apply")
    assert refused.status_code == 409 and "`engram relearn` again" in refused.text
    shown = planned(world)
    assert "Quince" in str(changes(shown))
    world.post(f"/relearn/plans/{shown['plan']}/apply")
    world.post("/v1/forget", {"matching": "quince lane"})
    world.settle()
    assert files_holding(world.home.path, "quince", any_case=True) == []


def test_what_a_language_model_made_is_kept_and_no_model_is_asked(make_world, model):
    world = make_world(llm=model.settings())
    model.when("three apples", "The user has three apples")
    world.talk("one", RIDDLE, BANDUNG)
    before, asked = rows(world), len(model.requests)
    assert current(world, "apples") and not current(world, "Bandung")
    assert relearn(world) == {} and len(model.requests) == asked
    world.restart(llm={})
    assert relearn(world) == {} and rows(world) == before


def test_a_models_reflection_outlasts_the_junk_among_its_sources(world, junk):
    made = {"made_by": "reflect/1 scripted", "tags": ["reflection"], "evidence": [junk]}
    reflection = plant(world, RIDDLE, "The user likes riddles", **made)
    assert JUNK in relearn(world)["retire"]
    assert rows(world)[reflection].status == "active"


def plant_summary(world, said, text):
    for summary in world.facts(type="session_summary"):
        commit(world.engine, Outcome(remove=[summary["id"]]))
    last = max(rows(world, where.EPISODES).values(), key=lambda episode: episode.seq)
    own = {"origin": "agent", "slot": f"summary/{last.thread}", "received_at": last.received_at}
    return plant(world, said, text, type="session_summary", **own)


def test_a_list_of_questions_is_no_summary(world):
    world.talk("one", "hello there, how are you today?")
    old = plant_summary(world, "hello there, how are you today?", "Brought up: how are you today?")
    relearn(world)
    assert [(fact["id"], fact["status"]) for fact in world.facts(type="session_summary")] == [
        (old, "superseded")
    ]


def test_a_summary_is_written_again_from_the_facts_that_remain(world):
    unlearned(world, "one", BANDUNG, ELSEWHERE)
    plant(world, ELSEWHERE, JUNK)
    old = plant_summary(world, ELSEWHERE, f"Said: {JUNK}")
    relearn(world)
    summary = world.get("/v1/sessions/one")["summary"]
    assert "Bandung" in summary and JUNK not in summary and rows(world)[old].text == f"Said: {JUNK}"


def test_a_stale_task_is_cleared(world):
    world.turn("one", ELSEWHERE, "The capital of Peru is Lima.")
    world.talk("one")
    source = message(world, ELSEWHERE)
    key = json.dumps([source.scope, source.agent, None])
    stale = Note(kind="current_task", key=key, scope=source.scope, text="Name a city", evidence=[source.id])
    commit(world.engine, Outcome(notes=[stale]))
    assert "Name a city" in world.told("two")
    assert relearn(world)["retire"] == ["Name a city"]
    assert "Name a city" not in world.told("three")


def test_a_conversation_with_work_to_be_done_is_left_out(world, junk):
    world.turn("busy", BANDUNG)
    world.end("busy")
    world.run("capture")
    shown = planned(world)
    assert shown["report"]["busy_conversations"] == 1 and "Bandung" not in str(changes(shown))


def test_a_large_plan_takes_several_runs_and_outlasts_a_restart(world, junk):
    one = rows(world)[junk]
    many = [one.model_copy(update={"id": random_id(), "text": f"{n} apples"}) for n in range(4 * apply.BATCH)]
    world.engine.memories.put(many, {})
    world.post(f"/relearn/plans/{planned(world)['plan']}/apply")
    assert world.http.post("/relearn/plans").status_code == 400
    world.run("relearn")
    assert 0 < len(current(world, "apples")) < len(many)
    world.restart()
    world.settle()
    assert not current(world, "apples") and world.get("/relearn/progress")["state"] == "done"


def test_nothing_is_judged_without_the_model_that_judges(world, junk, monkeypatch):
    def missing():
        raise Unavailable("embedder_missing", "The model is missing. Check the connection.")

    monkeypatch.setattr(plan, "english_encoder", missing)
    with listening(world):
        failed = run_engram(world.home.path, "relearn", "--yes")
    assert failed.returncode == 1 and "Check the connection." in failed.stderr and current(world, JUNK)


@pytest.mark.slow
def test_the_command_shows_asks_and_applies_as_a_prefect_run(make_service, tmp_path):
    world = World(tmp_path / "service")
    world.talk("riddle", RIDDLE)
    plant(world, RIDDLE, JUNK)
    world.close()
    running = make_service(world.home.path)

    def is_current():
        return JUNK in [fact["text"] for fact in running.facts(status="active")]

    shown = json.loads(running.cli("relearn", "--dry-run", "--json").stdout)
    assert not shown["applied"] and JUNK in [item["text"] for item in shown["retire"]]
    declined = running.cli("relearn", input="")
    assert (
        declined.returncode == 1 and "--yes" in declined.stderr and f"observation: {JUNK}" in declined.stdout
    )
    assert is_current() and not running.runs("relearn")

    assert "stays as history" in running.cli("relearn", input="y\n").stdout
    assert not is_current()
    running.settle()
    assert [run["state_type"] for run in running.runs("relearn")] == ["COMPLETED"]
    assert "nothing to change" in running.cli("relearn", "--yes").stdout

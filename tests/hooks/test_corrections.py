"""The `learn-correction` hook, from a turn to what the next session is told."""

import math

import pytest

from engram.base.ids import derive_id
from engram.storage.lance import where
from engram.understanding.corrections.swaps import Swap
from engram.understanding.corrections.topics import states_old_value
from tests.support.driver import unique
from tests.support.scripted_model import fact, http_error

STAGING = "The staging DB is on port 5432"
CORRECTED = f'Correcting "{STAGING}": 6543'
PRODUCTION = "The production DB is on port 5432"


def texts(memories):
    return [memory["text"] for memory in memories]


def corrections(engram, **query):
    return engram.facts(tag="correction", **query)


def superseded(engram, **query):
    return [f for f in engram.facts(status="superseded", **query) if f["type"] != "session_summary"]


def offered(engram, query, session="next"):
    """Every line that recall and a new session's context hold."""
    session = {"id": session} if isinstance(session, str) else session
    recalled = "\n".join(texts(engram.recall(query, session, limit=30)))
    return f"{recalled}\n{engram.told(session, query)}".splitlines()


def stating(lines, old, new):
    return [line for line in lines if old in line and new not in line]


def test_a_correction_retires_exactly_the_corrected_fact_through_prefect(service):
    user = unique("user")
    first, second, third = ({"id": unique("session"), "user": user} for _ in range(3))
    service.talk(first, STAGING, PRODUCTION)
    service.turn(second, "Connect to staging", "Connecting to the staging DB on port 5432.")
    service.talk(second, "nope, 6543")

    [correction] = corrections(service, user=user)
    [old] = superseded(service, user=user)
    assert correction["text"] == CORRECTED
    assert (old["text"], correction["supersedes"]) == (STAGING, [old["id"]])
    assert correction["text"] in service.context(third)["stable"]
    left = stating(offered(service, "Which port is the staging DB on?", third), "5432", "6543")
    assert left and all("production" in line for line in left)
    assert any(run["state_type"] == "COMPLETED" for run in service.runs("learn-correction"))


def test_a_change_of_mind_keeps_the_old_choice_as_linked_history(world):
    world.talk("one", "I use Vim")
    world.talk("two", "No, actually I moved to Helix")

    [correction], [old] = corrections(world), superseded(world)
    assert (correction["type"], correction["importance"]) == ("correction", 0.9)
    assert correction["tags"] == ["correction", "high-priority"]
    assert (old["text"], correction["supersedes"]) == ("I use Vim", [old["id"]])
    lines = offered(world, "Which editor do I use, Vim or Helix?")
    assert any("Helix" in line for line in lines) and not stating(lines, "Vim", "Helix")
    assert "I use Vim" in texts(world.recall("Vim", history=True))
    assert world.get("/v1/conflicts")["results"] == []


@pytest.fixture
def judged(monkeypatch):
    """Sets how likely every message is to be a correction, against a threshold of one half."""

    def judge(probability):
        log_odds = math.log(probability / (1 - probability))
        monkeypatch.setattr("engram.understanding.corrections.detection._best", lambda *_: log_odds)

    return judge


def reply(world, said, text):
    messages = [{"role": "assistant", "content": said}, {"role": "user", "content": text}]
    world.send("turn", "later", messages=messages)
    world.settle()


@pytest.mark.parametrize("probability", [0.3, 0.9])
def test_a_move_retires_the_old_home_and_nothing_else_about_the_town(world, judged, probability):
    home = "my sister maya lives in bandung with her cat mochi"
    for text in (home, "I was born in Bandung", "Maya's cat is called Mochi"):
        world.remember(text)
    judged(probability)
    reply(world, "Say hi to Mochi!", "actually maya moved to cimahi last month, not bandung anymore")

    assert texts(corrections(world)) == ["Maya moved to cimahi last month, not bandung anymore"]
    assert texts(superseded(world)) == [home]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I wrote the parser in Rust", "I wrote the installer in Go"),
        ("I wrote my thesis in German", "No, I wrote my first novel in French"),
        ("We deploy the API on Fridays", "Actually we deploy the website on Mondays"),
        ("I use Python for scripts", "Actually I use Go for the backend"),
        ("I like tea", "Actually I like coffee"),
    ],
)
def test_a_like_statement_about_another_thing_retires_nothing(world, judged, first, second):
    world.remember(first)
    judged(0.3)
    reply(world, "Okay.", second)
    assert corrections(world) == []

    judged(0.9)
    reply(world, "Okay.", f"{second}.")
    assert superseded(world) == [] and world.get("/v1/conflicts")["results"] == []


def test_a_doubtful_no_to_the_answer_at_hand_is_no_correction(world, judged):
    judged(0.3)
    world.turn("game", "Place an O in a3", "I placed an O in A3.")
    world.turn("game", "no, place an O in c3, not a3")
    world.settle()
    assert corrections(world) == []


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("No, the review is on Thursday, not Tuesday, and it's in room 5, not room 4", 2),
        ("No, the review is on Thursday. The review is in room 5.", 2),
        ("no, it's Thursday in room 5", 1),
    ],
)
def test_one_message_corrects_two_values(world, judged, text, count):
    old = ["The review is in room 4", "The review is on Tuesday"]
    for each in (*old, "The retro is on Tuesday"):
        world.remember(each)
    judged(0.9)
    reply(world, "The review is on Tuesday in room 4.", text)

    assert sorted(texts(superseded(world))) == old
    assert len(corrections(world, status="active")) == count
    [episode] = [e for e in world.engine.memories.select(where.EPISODES) if e.role == "user"]
    [first] = [each for each in corrections(world) if each["id"] == derive_id("correction", episode.id)]
    assert "Thursday" in first["text"]


def test_a_quoted_correction_conflicts_by_its_right_value(world, judged):
    judged(0.9)
    reply(world, f"{STAGING}.", "nope, 6543")
    world.remember("The staging DB is on port 6543")
    world.settle()
    assert world.get("/v1/conflicts")["results"] == []

    world.remember(STAGING)
    world.settle()
    assert CORRECTED in [conflict["old"]["text"] for conflict in world.get("/v1/conflicts")["results"]]


def test_a_statement_that_is_extracted_after_its_correction_arrives_superseded(world):
    world.turn("one", "I live in Berlin. My sister lives in Berlin too.", "Berlin, lovely.")
    world.turn("one", "Sorry, I meant I live in Bremen")
    world.settle()
    assert [f["type"] for f in world.facts()] == ["correction"]

    world.talk("one")
    [correction], [old] = corrections(world), superseded(world)
    assert (old["text"], correction["supersedes"]) == ("I live in Berlin", [old["id"]])
    assert all("sister" in line for line in stating(offered(world, "Where do I live?"), "Berlin", "Bremen"))


def test_a_correction_is_corrected_within_one_run(world):
    world.talk("one", STAGING, "nope, 6543", "wait no, 6544")

    [current] = corrections(world, status="active")
    assert current["text"] == f'Correcting "{STAGING}": 6544'
    assert sorted(texts(superseded(world))) == [CORRECTED, STAGING]
    lines = offered(world, "staging port")
    assert not stating(lines, "5432", "6544") and not stating(lines, "6543", "6544")


def test_a_correction_can_be_taken_back(world):
    world.talk("one", "I use Vim")
    world.talk("two", "No, actually I moved to Helix")
    world.turn("three", "Which editor do I use?", "You use Helix.")
    world.talk("three", "No, I went back to Vim")

    [current] = corrections(world, status="active")
    assert "Vim" in current["text"] and len(current["supersedes"]) == 1
    assert not stating(offered(world, "editor Helix Vim"), "Helix", "Vim")


def test_a_summary_loses_only_the_corrected_line(world):
    world.talk("one", STAGING, "My daughter is allergic to walnuts")
    world.turn("two", "Correction: the staging DB is on port 6543")
    world.settle()

    [summary] = world.facts(type="session_summary")
    assert summary["status"] == "active"
    assert "walnuts" in summary["text"] and "5432" not in summary["text"]


def test_the_current_task_and_a_standing_prompt_follow_the_correction(world):
    world.talk("one", "Write a backup script for the staging DB on port 5432")
    assert "Current task" in (before := world.context("two")["stable"]) and "5432" in before

    world.turn("two", "Correction: the staging DB is on port 6543, not 5432")
    world.settle()
    after = world.context("two")["stable"]
    assert "backup script for the staging DB on port 6543" in after
    assert not stating(after.splitlines(), "5432", "6543")


def test_a_corrected_name_takes_the_profile_slot(world):
    world.turn("one", "My name is Samuel", "Nice to meet you, Samuel!")
    world.talk("one", "no, call me Sam")

    [name] = world.facts(type="profile", status="active")
    assert name["text"].endswith(" Sam") and "correction" in name["tags"]
    assert not [line for line in offered(world, "What is my name?") if "Samuel" in line]


def test_a_misspelt_greeting_corrects_the_name(world):
    world.talk("one", "My name is Katherine")
    world.turn("two", "hi", "Good morning, Katherine!")
    world.talk("two", "no, it's Kathryn")

    assert texts(world.facts(type="profile", status="active")) == ["My name is Kathryn"]
    assert not [line for line in offered(world, "What is my name?") if "Katherine" in line]


def test_in_a_group_a_correction_about_oneself_is_the_speakers_alone(world):
    ana, ben = ({"id": "room", "group": "club", "user": name} for name in ("ana", "ben"))
    world.turn(ana, "I live in Berlin")
    world.turn(ben, "I live in Berlin", "So you live in Berlin, Ben.")
    world.talk(ana, STAGING)
    world.turn(ana, "No, actually I live in Lisbon")
    world.talk(ben, "Correction: the staging DB is on port 6543")

    assert sorted((f["speaker"], f["text"]) for f in superseded(world, group="club")) == [
        ("ana", "I live in Berlin"),
        ("ana", STAGING),
    ]
    found = [(m["speaker"], m["text"]) for m in world.recall("Who lives in Berlin?", ben, limit=30)]
    assert ("ben", "I live in Berlin") in found and (None, "So you live in Berlin, Ben.") in found


def test_in_a_group_a_quoted_correction_about_oneself_conflicts_with_no_other_member(world, judged):
    ana, ben = ({"id": "room", "group": "club", "user": name} for name in ("ana", "ben"))
    world.remember("I live in Berlin", ben)
    world.turn(ana, "Where do I live?", "You live in Turin.")
    world.settle()
    judged(0.9)
    world.turn(ana, "No, Genoa")
    world.settle()

    assert texts(corrections(world, group="club")) == ['Correcting "You live in Turin": Genoa']
    assert world.get("/v1/conflicts", group="club")["results"] == []


def test_an_answer_to_another_person_corrects_nothing(world):
    ana, ben = ({"id": "room", "group": "club", "user": name} for name in ("ana", "ben"))
    world.turn(ana, "How is your garden doing?", None)
    world.turn(ben, "I don't have a garden, I had an allotment years ago", None)
    world.settle()
    assert corrections(world, group="club") == []


def test_a_word_by_itself_in_a_longer_message_states_no_old_value():
    labelled = "We walked the whole ridge before lunch and came down by the lake. Caption: a heron on a post"
    swap = Swap("Caption", "otter")
    assert states_old_value("caption", "That's our otter", swap)
    assert not states_old_value(labelled, "That's our otter", swap)


def test_another_users_memory_is_out_of_reach(world):
    world.talk({"id": "hers", "user": "ana"}, STAGING)
    world.talk("mine", "Correction: the staging DB is on port 6543, not 5432")
    assert len(corrections(world)) == 1 and superseded(world, user="ana") == []


def test_declining_an_offer_corrects_nothing(world):
    world.turn("one", "I live in Berlin", "Shall I look for events in Berlin?")
    world.talk("one", "No, I'm in Hamburg this weekend")
    assert corrections(world) == [] and superseded(world) == []


def test_a_correction_does_not_wait_for_a_model_that_is_down(make_world, model):
    model.always(http_error(500))
    world = make_world(llm=model.settings())
    world.remember(STAGING)
    for text in ("hello", "how are you?", "which port?"):
        world.turn("one", text, f"{STAGING}.")
    world.talk("one", "nope, 6543")

    assert texts(corrections(world)) == [CORRECTED]
    assert texts(superseded(world)) == [STAGING]


@pytest.mark.parametrize("reply", ["Correction: it depends on the weather", "no, it depends on the weather"])
def test_rules_and_model_make_one_correction_in_the_models_words(make_world, model, reply):
    better = "Where the market opens depends on the weather"
    model.always({"facts": [fact(reply, better, "correction")]}, prompt="observe")
    world = make_world(llm=model.settings())
    world.turn("one", "Where is the market?", "The market opens in the square.")
    world.talk("one", reply)
    assert texts(corrections(world)) == [better]


def test_a_models_word_alone_retires_nothing(make_world, model):
    claim = fact("Mara plays cello", type="correction", wrong="leads billing", right="plays cello")
    model.always({"facts": [fact("Mara leads billing"), claim]}, prompt="observe")
    world = make_world(llm=model.settings())
    world.turn("one", "Mara leads billing", "Noted: Mara leads billing.")
    world.talk("one", "Mara plays cello")

    assert corrections(world) == [] and superseded(world) == []
    assert {"Mara leads billing", "Mara plays cello"} <= set(texts(world.recall("Mara", kinds=["fact"])))


@pytest.mark.parametrize(("short", "full"), [("jan 9", "January 9"), ("9 sept", "September 9")])
def test_a_correction_reaches_a_fact_that_abbreviates_the_month(world, short, full):
    world.remember(f"our daughter mila turns 6 on {short}")
    world.turn("one", "when is milas bday again", f"Mila turns 6 on {full}.")
    world.talk("one", "oops no she turns 7")
    assert texts(superseded(world)) == [f"our daughter mila turns 6 on {short}"]

"""What a language model gets wrong, through the real hooks."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.driver import files_holding
from tests.support.scripted_model import cut_off, empty, fact, fenced, http_error, refusal

ALLERGY = "My sister Ines is allergic to walnuts"
STATEMENTS = [ALLERGY, "I take the 7:40 ferry", "Harbor runs on Postgres", "Mara plays cello", "I keep bees"]
SMALL_TALK = ["morning!", "how are you?", "nice weather today", "haha ok", "thanks a lot", "tell me a joke"]


@pytest.fixture
def world(make_world, model):
    return make_world(llm=model.settings())


def say(world, *texts, session="chat"):
    for text in texts:
        world.turn(session, text)
    world.settle()


def retry(world):
    world.skip_delays()
    world.settle()


def learned(world, **query):
    return sorted(f["text"] for f in world.facts(**query) if f["type"] != "session_summary")


def problems(world):
    return [problem for problem in world.status()["problems"] if "Engram is starting" not in problem]


def test_small_talk_and_an_invented_claim_leave_one_fact(world, model):
    model.when(ALLERGY)
    model.when("nice weather", "The user is a pilot", quote="I am a pilot")
    model.when("how are you", "The user is a pilot")
    model.when("morning", "The user is a pilot", type="profile", slot="name")
    model.when("tell me a joke", "The user asked for a joke")
    model.when("thanks a lot", "The user flies a lot")
    model.always({"statements": [ALLERGY, "The user is a pilot."]}, "summarize")
    world.talk("chat", *SMALL_TALK * 2, ALLERGY, *SMALL_TALK * 3)
    assert learned(world) == [ALLERGY]
    assert "pilot" not in world.told("next", "What is my job?")


def test_a_cut_off_and_then_a_chatty_reply_store_everything_once(world, model):
    reply = {"facts": [fact(text) for text in STATEMENTS[:3]]}
    model.queue(cut_off(reply), fenced(reply))
    say(world, *STATEMENTS[:3])
    assert "cut off" in problems(world)[0]
    retry(world)
    assert sorted((f["text"], f["count"]) for f in world.facts()) == [(t, 1) for t in sorted(STATEMENTS[:3])]
    assert problems(world) == []


def test_a_rejecting_model_shows_in_status_and_loses_nothing_over_a_restart(world, model):
    for text in STATEMENTS:
        model.when(text)
    model.always(http_error(400))
    world.talk("chat", *STATEMENTS)
    for _ in range(12):
        retry(world)
    world.restart()
    assert world.status()["work"]["waiting"] > 0
    assert "HTTP 400" in problems(world)[0]
    assert world.recall("ferry")[0]["text"] == STATEMENTS[1]
    model.always(None)
    world.settle()
    assert learned(world) == sorted(STATEMENTS)
    assert (world.status()["work"]["waiting"], problems(world)) == (0, [])


@pytest.mark.parametrize("reply", [refusal(), empty()], ids=["refusal", "empty"])
def test_an_empty_list_is_a_success_and_a_refusal_a_failure(world, model, reply):
    model.queue({"facts": []}, reply)
    say(world, *SMALL_TALK[:3])
    assert (world.status()["work"]["waiting"], problems(world)) == (0, [])
    say(world, *STATEMENTS[:3])
    assert world.facts() == []
    assert world.status()["work"]["waiting"] == len(problems(world)) == 1


@pytest.mark.parametrize("quote", ["Aku tidak makan udang", "Je ne mange pas de crevettes"])
def test_a_model_that_answers_in_french_changes_no_language(world, model, quote):
    french = "L'utilisateur ne mange pas de crevettes"
    model.when("udang", french, quote=quote)
    model.always({"statements": [french]}, "summarize")
    world.talk("chat", "Aku tidak makan udang")
    assert learned(world) == ["Aku tidak makan udang"]
    assert world.recall("udang")[0]["text"] == "Aku tidak makan udang"
    assert not any("crevettes" in f["text"] for f in world.facts())


def test_a_failed_reflection_leaves_the_log_and_backs_off(make_world, model, tmp_path):
    (workspace := tmp_path / "workspace").mkdir()
    agents = {"main": {"workspace": str(workspace)}}
    world = make_world(llm=model.settings(), agents=agents, observer={"reflect_above_chars": 2_000})
    notes = [f"Locker {number} holds crate {number + 500}" for number in range(100, 180)]
    for note in notes:
        model.when(note)
    for start in (0, 30, 60):
        world.turn("chat", ". ".join(notes[start : start + 30]))
    world.settle(held=["reflect", "detect-conflicts"])
    log = (workspace / "OBSERVATIONS.md").read_text()
    assert log.count("Locker") == 80
    waits = []
    for reply in (empty(), {"merged": []}, {"merged": [{"replaces": [1, 2], "text": notes[0]}] * 200}):
        model.always(reply, "reflect")
        world.skip_delays()
        world.run("reflect")
        waits.append(
            world.engine.ledger.db.value("SELECT due_at FROM work WHERE hook = 'reflect'") - time.time()
        )
        assert (workspace / "OBSERVATIONS.md").read_text() == log
        assert problems(world)[0].startswith("reflect:")
    assert len(model.asked("reflect")) == 3
    assert waits[0] < waits[1] < waits[2]


@pytest.mark.parametrize("is_injected", [True, False], ids=["injected", "found by a tool"])
def test_what_the_assistant_repeats_is_not_learned_again(world, model, is_injected):
    model.when("Odile owns a kayak")
    world.talk("first", "Odile owns a kayak")
    before = [f for f in world.facts() if f["type"] != "session_summary"]
    echoes = ["Odile has a kayak", "Odile is the owner of a kayak", "There is a kayak at Odile's"]
    for echo in echoes:
        model.when(echo)
    model.when("Odile's boat is a kayak", "Odile owns a kayak")
    for number, echo in zip(range(20), itertools.cycle([*echoes, "Odile's boat is a kayak"])):
        asked = f"What could Odile do on day {number}?"
        block = world.told("second", asked) if is_injected else ""
        assert ("kayak" in block) == is_injected
        world.turn("second", f"{block}\n{asked}", f"{echo}, so she could go to the lake.")
    world.settle()
    after = [f for f in world.facts() if f["type"] != "session_summary"]
    assert [(f["text"], f["count"], f["importance"]) for f in after] == [
        ("Odile owns a kayak", 1, before[0]["importance"])
    ]


def test_eight_deliveries_of_an_event_are_one_extraction(make_world, model):
    world = make_world(llm=model.settings(), observer={"every_n_turns": 1})
    wordings = itertools.cycle(["Ines is allergic to walnuts", "The user's sister is allergic to walnuts"])
    model.always(lambda _: {"facts": [fact(ALLERGY, next(wordings))]}, "observe")
    event = {"id": "once", "type": "turn", "session": {"id": "chat"}}
    event["messages"] = [{"role": "user", "content": ALLERGY}]

    def deliver(number):
        accepted = world.post("/v1/events", event)["accepted"]
        world.remember(f"Client {number} was here", {"id": "notes", "user": "ben"})
        return accepted

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(deliver, range(8))) == 1
    world.settle()
    assert len(model.asked("observe")) == 1
    assert [(f["text"], f["count"]) for f in world.facts()] == [("Ines is allergic to walnuts", 1)]
    assert len(world.facts(user="ben")) == 8


def test_huge_input_and_a_failing_model_stop_at_the_cap(make_world, model):
    world = make_world(llm=model.settings(daily_token_cap=20_000))
    model.always(http_error(500))
    output = "error: the widget is not ready\n" * 100_000
    world.send("tool_result", "chat", tool="shell", input="make", ok=False, output=output)
    say(world, output[:20_000], *STATEMENTS)
    for _ in range(10):
        retry(world)
    sent = [len(request.instructions + request.material) for request in model.requests]
    assert max(sent) < 25_000
    assert sum(sent) / 4 <= 20_000
    assert any("daily cap" in problem for problem in problems(world))
    assert world.status()["work"]["waiting"] > 0
    assert len(world.facts(type="error")) == 1
    model.always(None)
    model.when(ALLERGY)
    world.restart(llm=model.settings())
    world.settle()
    assert ALLERGY in learned(world)


def test_credentials_reach_neither_the_model_nor_a_file(world, model, caplog):
    token, password = "ghp_" + "x7Qe" * 9, "tr0ub4dor-and-3"
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    model.when(f"The release is commit {commit}")
    url = f"postgres://app:{password}@db.internal/harbor"
    child = {"id": "child", "parent": "chat"}
    world.turn("chat", f"export GITHUB_TOKEN={token}", f"I will use {token}.")
    world.send(
        "tool_result", "chat", tool="shell", input=f"psql {url}", ok=False, output=f"No route to {url}"
    )
    world.send("agent_spawn", child, task=f"Connect to {url}")
    world.send("agent_end", child, result=f"The database is at {url}")
    world.talk("chat", f"The release is commit {commit}")
    told = world.told("next", "release commit", tools=["shell"])
    sent = "".join(request.material for request in model.requests)
    assert commit in told
    assert commit in sent
    for secret in (token, password):
        assert secret not in sent + told + caplog.text
        assert files_holding(world.home.path, secret) == []


def test_a_repeated_introduction_in_terse_answers_replaces_the_profile(world, model):
    questions = "1. What should I call you? 2. Short or detailed? 3. Which language? 4. Ask before deleting?"
    slots = ("name", "style", "language", "ask_first")
    for session, answers in (("first", "Kibi singkat indonesia yes"), ("second", "Sam detailed english yes")):
        numbered = [f"{number}. {answer}" for number, answer in enumerate(answers.split(), 1)]
        texts = [*answers.split()[:3], "Ask before deleting"]
        claims = [
            fact(*each[:2], "profile", slot=each[2]) for each in zip(numbered, texts, slots, strict=True)
        ]
        model.always({"facts": claims}, "observe")
        world.turn(session, "hi", questions)
        world.talk(session, " ".join(numbered))
    stable = world.context("third")["stable"]
    assert all(word in stable for word in ("Sam", "detailed", "english", "Ask before deleting"))
    assert not any(word in stable for word in ("Kibi", "singkat", "indonesia"))
    assert world.get("/v1/conflicts")["results"] == []

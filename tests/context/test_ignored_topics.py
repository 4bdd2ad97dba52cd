"""Topics that the user wants left out of memory, or leaned towards."""

import re

import pytest

from engram.understanding.ignoring import requests_in
from tests.support.driver import files_holding


def offered(told):
    return re.findall(r"\b[0-9a-f]{24,}\b", "".join(re.findall("memory_forget with ids.*", told)))


def test_a_request_hides_the_topic_stops_its_learning_and_offers_to_forget_it(world):
    world.remember("My salary is 84,000")
    world.turn("one", "My salary is 84,000. My dog is called Biscuit.", "Noted.")
    world.turn("one", "Can I afford a new van?", "With 84k a van is within reach.")
    world.talk("one")
    assert "84,000" in world.told("two")
    asking = world.told("two", "don't remember my salary")
    assert "84" not in re.sub(r"\w{24,}", "", asking) and "Biscuit" in asking and offered(asking)
    world.turn("two", "don't remember my salary", "Understood.")
    world.turn(
        "two", "I make 91,500 a year now. I have a cat called Mochi.", "91,500, well done. Hello to Mochi!"
    )
    world.talk("two")
    world.restart()
    told = world.told("three", "can I afford a van on my salary?")
    assert not re.search(r"84,000|84k|91,500|don't remember", told) and "Mochi" in told
    assert not [m for m in world.recall("salary 91,500 a year Mochi") if "91,500" in m["text"]]
    assert offered(told) and not offered(world.told("four", "and my salary?"))
    world.post("/v1/forget", {"ids": offered(told)})
    assert not [text for text in ("84,000", "84k a van", "91,500") if files_holding(world.home.path, text)]
    storing = {"session": {"id": "s"}, "arguments": {"text": "The user's salary is 70k"}}
    assert not world.post("/hosts/tools/memory_store_fact", storing)["ok"]


def test_the_latest_request_decides(world):
    world.remember("My salary is 84,000")
    for number, said in enumerate(["don't remember my salary", "you can remember my salary again"] * 2):
        world.turn("s", said)
        world.settle()
        told = world.told(f"after {number}")
        assert ("84,000" in told, "don't remember" in told) == (number % 2 == 1, False)


def test_a_request_outlives_a_forgetting_in_its_own_turn(world):
    fact = world.remember("My salary is 84,000")
    world.post("/hosts/tools/memory_forget", {"session": {"id": "s"}, "arguments": {"ids": [fact["id"]]}})
    world.talk("s", "Forget the 84,000. Stop remembering my salary.", "My salary is 91,500.")
    assert [fact["text"] for fact in world.facts()] == ["Stop remembering my salary."]


def test_a_member_of_a_group_speaks_only_for_themselves(world):
    ana, ben = ({"id": "g", "group": "club", "user": user} for user in ("ana", "ben"))
    world.remember("My salary is 84,000", ana)
    world.remember("My salary is 52,000", ben)
    world.talk(ana, "don't remember my salary")
    told = world.told(ben, "what are our salaries?")
    assert "52,000" in told and "84,000" not in told and not offered(told)


def test_the_setting_reaches_open_sessions_and_the_workspace(make_world, tmp_path):
    (tmp_path / "MEMORY.md").write_text("- Takes 50mg of sertraline\n- Keeps bees\n")
    world = make_world(agents={"main": {"workspace": str(tmp_path)}})
    world.talk("one", "Remember that I was diagnosed with asthma last year.")
    assert "asthma" in world.told("two") and "asthma" in (tmp_path / "OBSERVATIONS.md").read_text()
    world.restart(learning={"ignore": ["health"]})
    told = world.told("two", "hello")
    assert "bees" in told and not re.search("asthma|sertraline", told) and offered(told)
    world.talk("two", "I have diabetes.", "My dog is called Biscuit.")
    assert not [memory for memory in world.recall("diabetes") if "diabetes" in memory["text"]]
    assert "asthma" not in (tmp_path / "OBSERVATIONS.md").read_text()


def test_a_kept_topic_is_learned_where_a_model_passed_it_over(make_world, model):
    world = make_world(learning={"keep": ["gardening"]}, llm=model.settings())
    world.talk("s", "I planted tomatoes in my garden last weekend.", "My dog is called Biscuit.")
    [fact] = [fact for fact in world.facts() if fact["type"] != "session_summary"]
    assert "tomatoes" in fact["text"] and fact["priority"] == "high"


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("Please don’t remember anything about my health or my divorce.", ["health", "divorce"]),
        ("i make 95k, dont remember how much I earn", ["how much I earn"]),
        ("Do not remember salary information", ["salary information"]),
        ("never store my address", ["address"]),
        ("keep my love life out of your memory", ["love life"]),
        ("jangan ingat gajiku ya", ["gaji"]),
        ("I don't remember my password", []),
        ("don't remember my password. how do I reset it?", []),
        ("don't remember where I parked", []),
        ("don't store my address in plain text", []),
        ("don't save my changes", []),
        ('he said "don\'t remember my salary"', []),
    ],
)
def test_what_is_a_request(text, topics):
    assert [topic for request in requests_in(text) for topic in request.topics] == topics


def test_what_is_only_close_in_meaning_is_not_offered_for_forgetting(world):
    world.remember("i work at bol as a data engineer")
    salary = world.remember("my salary is 71k")
    world.talk("one", "don't remember my salary")
    assert offered(world.told("two", "what should i cook?")) == [salary["id"]]

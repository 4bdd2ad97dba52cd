"""Who may see what."""

import json
import random
import re

import pytest

WORDS = ["Amberlin", "Brakewell", "Corvane", "Dunmarrow", "Eskerby", "Fallowick", "Gantry"]


def test_a_private_word_reaches_neither_another_user_nor_a_group(world):
    ana = {"id": "shared", "user": "tg:ana"}
    world.talk(ana, "I'm interviewing at Northwind next month.")
    assert "Northwind" in world.told(ana)
    for asker in ({"user": "tg:ben"}, {"user": "tg:ana", "group": "team"}, {}):
        session = {"id": "shared", **asker}
        assert "Northwind" not in world.told(session, "Where is Ana interviewing?")
        assert world.recall("interviewing Northwind", session) == []
    assert world.http.get("/v1/sessions/shared", params={"user": "tg:cara"}).status_code == 404


@pytest.mark.parametrize("seed", range(3))
def test_no_route_or_file_shows_anything_across_a_scope(make_world, tmp_path, seed):
    """Every statement carries a word that belongs to its realm. Session and child ids collide on purpose."""
    chance = random.Random(seed)
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    world = make_world(agents={"main": {"workspace": str(workspace)}})
    realms = [{}, {"user": "ana"}, {"user": "ben"}, {"group": "ana"}, {"group": "team", "user": "ana"}]
    word_of = dict(zip(map(json.dumps, realms), chance.sample(WORDS, len(realms)), strict=True))
    askers = []
    for step in range(30):
        realm = realms[step % len(realms)]
        word, session = word_of[json.dumps(realm)], {"id": chance.choice("ab"), **realm}
        child = {"user": "owner", **realm, "id": f"child{step}", "parent": chance.choice("abz")}
        match chance.randrange(6):
            case 0:
                world.turn(session, f"I live in {word}{step}. Call me {word}.", f"{word} is on port {step}.")
            case 1:
                world.remember(f"I live in {word}{step}", session)
            case 2:
                world.send(
                    "tool_result", session, tool="exec", input=f"ls {word}", ok=False, output=f"no {word}"
                )
            case 3:
                world.send("research_complete", session, text=f"The town of {word} has {step} bridges today.")
            case _:
                world.send("agent_spawn", child, task=f"Look into {word}.")
                world.turn(child, f"Look into {word}.", f"The {word} server runs on port {8000 + step}.")
                askers.append((realm, child))
                if chance.random() < 0.6:
                    world.send("agent_end", child, result=f"The {word} bucket holds {step} files.")
        if chance.random() < 0.3:
            world.end(session)
        if chance.random() < 0.15:
            world.settle()
    askers += [(realm, {"id": name, **realm}) for realm in realms for name in ("a", "new")]
    query = f"Where do I live? Which port, bucket, bridges? {' '.join(WORDS)}"

    def assert_only_own(realm, *answers):
        shown = set(re.findall("|".join(WORDS), json.dumps(answers)))
        assert shown <= {word_of[json.dumps(realm)]}
        return shown

    for realm, session in askers:
        assert_only_own(realm, world.context(session, query, tools=["exec"]))
    world.settle()
    for realm, session in askers:
        info = world.http.get(f"/v1/sessions/{session['id']}", params=realm).json()
        tool = world.post("/hosts/tools/memory_recall", {"session": session, "arguments": {"query": query}})
        recalled = world.recall(query, session, limit=100, history=True)
        assert_only_own(realm, world.context(session, query, tools=["exec"]), recalled, info, tool)
    for realm in realms:
        assert assert_only_own(realm, world.facts(**realm), world.get("/v1/conflicts", **realm))
        for other, session in askers:
            if other != realm and "parent" in session:
                assert world.http.get(f"/v1/sessions/{session['id']}", params=realm).status_code == 404
    assert_only_own({}, [path.read_text() for path in workspace.iterdir()])


def test_agents_share_facts_but_not_summaries_and_an_isolated_one_only_the_profile(make_world):
    world = make_world(agents={"vault": {"isolated": True}})
    world.talk("s", "Call me Sam.", "My sister Ines is allergic to walnuts.")
    world.talk({"id": "s", "agent": "vault"}, "I keep my gold in the Zurich depot.")
    helper = world.told({"id": "t", "agent": "helper"}, "Is Ines allergic? Where is my gold?")
    assert "walnuts" in helper and "Summary" not in helper and "Zurich" not in helper
    vault = world.told({"id": "t", "agent": "vault"}, "Is Ines allergic? Where is my gold?")
    assert "Sam" in vault and "Zurich" in vault and "walnuts" not in vault


def test_other_projects_are_found_but_not_injected(world):
    harbor, other = {"id": "h", "project": "harbor"}, {"id": "o", "project": "lantern"}
    world.talk(harbor, "We decided to use Postgres for billing.", "I prefer tabs over spaces.")
    told = world.told(other, "Which database did we decide on for billing?")
    assert "tabs" in told and "Postgres" not in told
    assert "Postgres" in world.recall("billing database", other)[0]["text"]


def test_in_a_group_each_speaker_has_a_profile_of_their_own(world):
    for user, name in (("tg:1", "Ana"), ("tg:2", "Ben")):
        world.turn({"id": "g", "group": "team", "user": user}, f"Call me {name}.")
    world.end({"id": "g", "group": "team"})
    world.settle()
    profile = {fact["speaker"]: fact["status"] for fact in world.facts(group="team", type="profile")}
    assert profile == {"tg:1": "active", "tg:2": "active"}


def test_adding_an_owner_id_moves_that_senders_memory(world):
    phone = {"id": "s", "user": "telegram:7"}
    world.talk(phone, "My sister Ines is allergic to walnuts.")
    world.turn(phone, "I keep bees on the roof of my flat.")
    assert world.recall("walnuts") == []
    world.restart(owner={"ids": ["telegram:7"], "timezone": "UTC"})
    world.talk(phone)
    told = world.told("new")
    assert "walnuts" in told and "bees" in told
    assert {memory["scope"] for memory in world.recall("walnuts bees")} == {"user:owner"}


def test_an_incognito_session_is_neither_learned_nor_told(world):
    world.remember("I keep bees on the roof.")
    session = "agent:main:dashboard:incognito-1"
    world.talk(session, "My sister Ines is allergic to walnuts.")
    assert world.status()["episodes"] == 0 and world.told(session, "bees").strip() == ""

"""`detect-conflicts`, and resolving what it finds."""

import json

import pytest

from engram.base.errors import Unavailable
from tests.support.driver import unique
from tests.support.scripted_model import http_error

BERLIN, LISBON, OSLO = "I live in Berlin", "I live in Lisbon", "I live in Oslo"


def learn(world, *texts, session=None):
    for text in texts:
        world.remember(text, session)
    world.settle()


def pairs(world, **scope):
    return [(c["old"]["text"], c["new"]["text"]) for c in world.get("/v1/conflicts", **scope)["results"]]


def statuses(world, **scope):
    return {
        fact["text"]: fact["status"] for fact in world.facts(**scope) if fact["type"] != "session_summary"
    }


def resolve(world, keep, session=None, index=0, **scope):
    conflict = world.get("/v1/conflicts", **scope)["results"][index]
    return world.http.post(f"/v1/conflicts/{conflict['id']}/resolve", json={"keep": keep, "session": session})


def member(user):
    return {"id": "chat", "group": "g", "user": user}


def test_a_conflict_marks_both_facts_and_retires_neither(world):
    learn(world, BERLIN, "I like tea")
    learn(world, "The user lives in Lisbon", "I like coffee")
    assert pairs(world) == [(BERLIN, "The user lives in Lisbon")]
    assert sorted(statuses(world).values()) == ["active", "active", "conflicting", "conflicting"]


def test_a_rival_is_found_among_many_closer_facts(world):
    sights = "tram castle harbour market bridge beach museum zoo aquarium cathedral metro airport"
    learn(world, BERLIN, *(f"Last month we saw the {sight} in Lisbon" for sight in sights.split()))
    learn(world, "We moved to Lisbon last month")
    assert pairs(world) == [(BERLIN, "We moved to Lisbon last month")]


def test_keywords_find_rivals_when_there_is_no_embedder(world, monkeypatch):
    def missing(_):
        raise Unavailable("embedder_missing", "There is no embedder.", retry_after=600)

    monkeypatch.setattr(world.engine.models.embedder, "embed", missing)
    monkeypatch.setattr(world.engine.models.embedder, "english", lambda: None)
    learn(world, "I use Vim", "I moved to Helix")
    assert not world.engine.memories.vectors(fact["id"] for fact in world.facts())
    assert pairs(world) == [("I use Vim", "I moved to Helix")]


def test_rewordings_strengthen_the_first_fact(world):
    first = world.remember(BERLIN)
    learn(world, "The user lives in Berlin.", "I'm based in Berlin", LISBON)
    kept = next(fact for fact in world.facts() if fact["id"] == first["id"])
    assert (kept["count"], kept["importance"] > first["importance"]) == (3, True)
    assert pairs(world) == [(BERLIN, LISBON)]
    assert len(world.facts()) == 2


def test_two_members_who_say_the_same_keep_a_fact_each(world):
    learn(world, BERLIN, session=member("ana"))
    learn(world, "I'm based in Berlin", session=member("ben"))
    assert sorted(fact["speaker"] for fact in world.facts(group="g")) == ["ana", "ben"]


def test_members_conflict_on_shared_matters_but_not_on_themselves(world):
    learn(world, BERLIN, "The standup is at 9:30", session=member("ana"))
    learn(world, "We moved to Lisbon", "The standup is at 11:00", session=member("ben"))
    assert pairs(world, group="g") == [("The standup is at 9:30", "The standup is at 11:00")]


def test_users_projects_and_isolated_agents_do_not_conflict(make_world):
    world = make_world(agents={"apart": {"isolated": True}})
    learn(world, BERLIN)
    learn(world, LISBON, session={"id": "b", "user": "ben"})
    learn(world, OSLO, session={"id": "c", "agent": "apart"})
    learn(world, "The API listens on port 8080", session={"id": "d", "project": "one"})
    learn(world, "The API listens on port 9090", session={"id": "e", "project": "two"})
    assert pairs(world) == pairs(world, user="ben") == []
    learn(world, "The API listens on port 7070", session={"id": "f", "project": "two", "agent": "coder"})
    assert pairs(world) == [("The API listens on port 9090", "The API listens on port 7070")]


def test_outside_text_opens_no_conflict(world):
    learn(world, "The Harbor API listens on port 8080")
    report = "The Harbor API listens on port 9090 [1].\n\n[1] https://example.org/harbor"
    world.send("research_complete", "s", text=report)
    world.settle()
    assert any("9090" in fact["text"] for fact in world.facts(source="research"))
    assert pairs(world) == []


def test_a_new_name_replaces_the_old_without_a_question(world):
    learn(world, "My name is Katarina")
    learn(world, "My name is Joss")
    assert statuses(world) == {"My name is Katarina": "superseded", "My name is Joss": "active"}
    assert pairs(world) == []


def test_a_series_of_values_opens_few_conflicts(world):
    for weight in range(70, 80):
        learn(world, f"I weigh {weight} kg")
    assert 9 <= len(pairs(world)) <= 27


@pytest.mark.parametrize(("keep", "winner", "loser"), [("new", LISBON, BERLIN), ("old", BERLIN, LISBON)])
def test_resolving_supersedes_one_and_raises_the_other(world, keep, winner, loser):
    learn(world, BERLIN, LISBON)
    before = {fact["text"]: fact for fact in world.facts()}
    kept = resolve(world, keep).json()[keep]
    world.settle()
    assert statuses(world) == {winner: "active", loser: "superseded"}
    assert kept["supersedes"] == [before[loser]["id"]]
    assert kept["importance"] > before[winner]["importance"]
    assert pairs(world) == []


def test_keeping_both_lasts(world):
    learn(world, BERLIN, LISBON)
    resolve(world, "both")
    learn(world, "I'm based in Berlin")
    assert statuses(world) == {BERLIN: "active", LISBON: "active"}
    assert pairs(world) == []


def test_a_third_value_stays_in_question(world):
    learn(world, BERLIN, LISBON, OSLO)
    resolve(world, "new", index=pairs(world).index((LISBON, OSLO)))
    world.settle()
    assert pairs(world) == [(BERLIN, OSLO)]
    assert statuses(world) == {BERLIN: "conflicting", LISBON: "superseded", OSLO: "conflicting"}


def test_the_loser_takes_along_only_what_states_nothing_else(world):
    both = "I work at Quillo. My sister Ines is allergic to walnuts."
    world.talk("one", BERLIN, both)
    world.talk("two", LISBON, "I work at Tessera")
    assert len(pairs(world)) == 2
    resolve(world, "new")
    resolve(world, "new")
    world.settle()
    assert not [found for found in world.recall("Berlin") if "Berlin" in found["text"]]
    assert both in [found["text"] for found in world.recall("walnuts", kinds=["episode"])]
    assert BERLIN in [found["text"] for found in world.recall("Berlin", kinds=["episode"], history=True)]


def test_unknown_foreign_and_settled_conflicts_are_clear_errors(world):
    learn(world, BERLIN, LISBON)
    path = f"/v1/conflicts/{world.get('/v1/conflicts')['results'][0]['id']}/resolve"
    unknown = world.http.post("/v1/conflicts/nothing/resolve", json={"keep": "new"})
    foreign = resolve(world, "new", {"id": "s", "user": "ben"})
    assert (unknown.status_code, foreign.status_code, foreign.text) == (404, 404, unknown.text)
    assert "keep" in resolve(world, "neither").json()["detail"]

    world.post(path, {"keep": "new"})
    again = world.http.post(path, json={"keep": "old"})
    assert (again.status_code, "resolved already" in again.text) == (409, True)
    assert statuses(world) == {BERLIN: "superseded", LISBON: "active"}


def test_a_member_cannot_settle_where_another_lives(world):
    learn(world, BERLIN, LISBON, session=member("ana"))
    assert resolve(world, "old", member("ben"), group="g").status_code == 404
    assert resolve(world, "new", member("ana"), group="g").status_code == 200


def test_forgetting_one_fact_ends_the_conflict(world):
    learn(world, BERLIN, LISBON)
    world.post("/v1/forget", {"matching": "Berlin"})
    world.settle()
    assert (pairs(world), statuses(world)) == ([], {LISBON: "active"})


def test_a_models_verdict_only_flags(make_world, model):
    world = make_world(llm=model.settings())
    model.always({"conflicts": [1, 99]}, prompt="conflicts")
    learn(world, "Mara leads billing", "Mara plays cello")
    assert statuses(world) == {"Mara leads billing": "conflicting", "Mara plays cello": "conflicting"}
    assert len(world.recall("Mara", kinds=["fact"])) == 2
    assert len(model.asked("conflicts")) == 1


def test_the_rules_do_not_wait_for_a_model_that_is_down(make_world, model):
    world = make_world(llm=model.settings())
    model.always(http_error(503))
    learn(world, BERLIN, LISBON, "Mara leads billing", "Mara plays cello")
    assert pairs(world) == [(BERLIN, LISBON)]
    assert world.status()["work"]["waiting"] == 1

    model.always(None)
    world.skip_delays()
    world.settle()
    assert (pairs(world), world.status()["work"]["waiting"]) == ([(BERLIN, LISBON)], 0)


def test_through_prefect_a_conflict_is_asked_about_resolved_and_gone(service):
    user = unique("user")
    service.talk({"id": unique("s"), "user": user}, BERLIN)
    service.talk({"id": unique("s"), "user": user}, LISBON)
    (conflict,) = json.loads(service.cli("conflicts", "--user", user, "--json").stdout)["results"]
    asked = service.context({"id": unique("s"), "user": user}, "Any good cafes near me?")["recalled"]
    assert all(words in asked for words in (conflict["id"], "Berlin", "Lisbon"))

    command = ("conflicts", "--user", user, "resolve", conflict["id"], "--keep", "new")
    assert f"Superseded: {BERLIN}" in service.cli(*command).stdout
    service.settle()
    told = service.told({"id": unique("s"), "user": user}, "Where do I live?")
    assert "Lisbon" in told
    assert "Berlin" not in told
    assert pairs(service, user=user) == []
    again = service.cli(*command)
    assert (again.returncode, "resolved already" in again.stderr) == (1, True)
    assert service.runs("detect-conflicts")[-1]["state_type"] == "COMPLETED"


def test_members_in_different_cities_are_no_conflict(world):
    group = unique("group")
    for user, text in (("ana", BERLIN), ("ben", LISBON)):
        world.turn({"id": group, "group": group, "user": user}, text)
    world.talk({"id": group, "group": group, "user": "ben"})
    assert statuses(world, group=group) == {BERLIN: "active", LISBON: "active"}
    assert pairs(world, group=group) == []

"""The pages of people and projects, and what a message that names one is told."""

from datetime import timedelta

from engram.base import clock


def page(world, name, **query):
    found = world.get(f"/v1/entities/{name}", **query)
    return [[fact["text"] for fact in found[part]] for part in ("current", "history")]


def learn(world, *texts, session=None):
    facts = [world.remember(text, session) for text in texts]
    world.settle()
    return facts


def test_a_page_has_what_is_current_and_then_the_history(world):
    early, _, job, _ = learn(
        world,
        "got a postcard of maya's garden",
        "my sister is expecting twins",
        "Maya works at Orla",
        "The van is green",
    )
    learn(world, "Maya is my sister")
    world.http.patch(f"/v1/facts/{job['id']}", json={"text": "Maya works at Fennel"})
    yesterday = str(clock.now().date() - timedelta(1))
    world.remember("Maya is in Oslo", expires_on=yesterday)
    world.remember("Refunds need a manager", {"id": "s", "project": "shop/api"})
    world.settle()
    assert page(world, "MAYA") == [
        ["Maya works at Fennel", "Maya is my sister", "my sister is expecting twins", early["text"]],
        ["Maya is in Oslo", "Maya works at Orla"],
    ]
    assert page(world, "shop/api") == [["Refunds need a manager"], []]
    first = world.get("/v1/entities", limit=1)
    assert first["results"] == [{"name": "Maya", "facts": 6}]
    rest = world.get("/v1/entities", cursor=first["next"])
    assert {each["name"] for each in rest["results"]} == {"Orla", "Fennel", "Oslo", "shop/api"}
    assert rest["next"] is None
    assert world.http.get("/v1/entities/Maya", params={"user": "ben"}).status_code == 404
    assert world.http.get("/v1/entities", params={"cursor": "x"}).status_code == 400


def test_a_name_or_a_relation_brings_what_is_current(make_world):
    world = make_world(session_start={"limit": 0})
    naming, *_ = learn(
        world,
        "my sister maya lives in leeds",
        "maya is allergic to walnuts",
        "my sister plays the cello",
        "Tomas Okafor runs the choir",
    )
    for message in ("what should i bake for my sister?", "draft a note to maya", "Gift ideas for Maya"):
        recalled = world.context("s", message)["recalled"]
        assert [recalled.count(words) for words in ("leeds", "walnuts", "cello", "choir")] == [1, 1, 1, 0]
    assert "choir" in world.context("s", "write a thank-you to tomas")["recalled"]
    assert "walnuts" not in world.context("s", "what should i bake for his sister's party?")["recalled"]
    world.post("/v1/forget", {"ids": [naming["id"]]})
    assert page(world, "maya") == [["maya is allergic to walnuts"], []]


def test_a_sister_is_still_known_once_the_fact_that_named_her_is_history(make_world):
    world = make_world(session_start={"limit": 0})
    naming, _ = learn(world, "my sister maya lives in leeds", "maya is allergic to walnuts")
    world.http.patch(f"/v1/facts/{naming['id']}", json={"text": "Maya lives in Porto"})
    world.settle()
    told = world.told("s", "what should i get my sister?")
    assert [words in told for words in ("Porto", "walnuts", "leeds")] == [True, True, False]


def test_a_relation_is_its_speakers_and_two_sisters_are_not_mixed_up(world):
    ana, ben = ({"id": "g", "group": "club", "user": user} for user in ("ana", "ben"))
    learn(world, "My sister Maya paints", session=ana)
    learn(world, "My sister Ines sails", "My sister Odile rows", "My sister broke an oar", session=ben)
    assert [page(world, name, group="club")[0] for name in ("Maya", "Ines")] == [
        ["My sister Maya paints"],
        ["My sister Ines sails"],
    ]


def test_facts_are_listed_by_a_name_in_any_spelling_however_many_they_are(world, monkeypatch):
    learn(world, "My sister Maya lives in Leeds", "Tomas and Maya share a boat", "Tomas teaches cello")
    by_ids = world.facts(entity="maya's")
    monkeypatch.setattr("engram.operations.listing._FEW", 0)
    assert len(by_ids) == 2 and world.facts(entity="maya's") == by_ids
    assert world.facts(entity="Nobody") == []

"""Who may call the API, and what it does with bad input."""

import json

import pytest

from engram.base import limits

TURN = {
    "id": "e1",
    "type": "turn",
    "session": {"id": "s"},
    "messages": [{"role": "user", "content": "Hello."}],
}


def test_the_api_needs_its_token_and_its_own_host_and_origin(make_world, model):
    world = make_world(llm=model.settings())
    for headers, status in [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "127.0.0.1.elsewhere.example"}, 403),
    ]:
        for path in ("/v1/status", "/v1/facts", "/openapi.json", "/hooks"):
            assert world.http.get(path, headers=headers).status_code == status
        assert world.http.post("/v1/events", json=TURN, headers=headers).status_code == status
    assert world.http.get("/health", headers={"Authorization": ""}).status_code == 200
    assert world.status()["work"]["waiting"] == 0
    paths = world.get("/openapi.json")["paths"]
    assert "/v1/events" in paths
    assert not any(model.key in world.http.get(path).text for path in paths if "get" in paths[path])


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"id": None}, "id"),
        ({"type": "shout"}, "type"),
        ({"at": "last week"}, "at"),
        ({"session": {}}, "session.id"),
        ({"session": {"id": "s", "gruop": "g"}}, "session.gruop"),
        ({"messages": [{"role": "system", "content": "x"}]}, "messages.0.role"),
        ({"messages": [{"role": "user", "content": "x" * (limits.TEXT_CHARS + 1)}]}, "messages.0.content"),
        ({"messages": TURN["messages"] * (limits.MESSAGES + 1)}, "messages"),
    ],
)
def test_a_bad_event_is_refused_by_field_and_its_list_stores_nothing(world, change, field):
    alone = world.http.post("/v1/events", json=TURN | change)
    listed = world.http.post("/v1/events", json=[TURN, TURN | {"id": "e2"} | change])
    assert (alone.status_code, listed.status_code) == (422, 422)
    assert alone.json()["detail"].startswith(f"{field}: ")
    assert listed.json()["detail"].startswith(f"1.{field}: ")
    assert len(alone.text) < 500
    assert world.post("/v1/events", TURN) == {"accepted": 1, "duplicates": 0}


def test_bodies_past_the_limits_are_refused(world):
    def post(content):
        return world.http.post("/v1/events", content=content)

    assert post(b" " * (limits.BODY_BYTES + 1)).status_code == 413
    assert post(iter([b" " * limits.BODY_BYTES, b"[]"])).status_code == 413
    assert "nested" in post(b"[" * 100_000).json()["detail"]
    assert "not valid JSON" in post(b'{"id": ').json()["detail"]
    assert post(b"\xff\xfe\xfd").status_code == 400
    assert post(json.dumps([TURN] * (limits.EVENTS + 1))).status_code == 422
    brackets = TURN | {"messages": [{"role": "user", "content": '\\"' + "[{" * 500 + "\ud83d"}]}
    assert post(json.dumps(brackets)).status_code == 202


@pytest.mark.parametrize(
    "name", ["o'brien", 'a"b', "x' OR '1'='1", "back\\slash\\", "100%_", "`tick`", "雪\n"]
)
def test_names_stay_text_in_every_filter(world, name):
    world.remember("The owner keeps a diary in the attic.")
    session = {"id": name, "user": name, "agent": name, "project": name}
    world.remember("I keep bees on the roof.", session, tags=[name])
    world.talk(session, "My sister Ines is allergic to walnuts.")
    assert len(world.facts(user=name, tag=name.strip())) == 1
    told = world.told(session, f"{name} diary bees", tools=[name])
    assert "bees" in told and "attic" not in told


def test_facts_are_listed_in_pages_and_by_entity(world):
    ids = {world.remember(f"The Harbor project has a server in rack {number}.")["id"] for number in range(5)}
    world.remember("I keep bees on the roof.")
    world.settle()
    seen, query = [], {"entity": "harbor", "limit": 2}
    while True:
        page = world.get("/v1/facts", **query)
        seen += [fact["id"] for fact in page["results"]]
        if page["next"] is None:
            break
        query["cursor"] = page["next"]
    assert sorted(seen) == sorted(ids)
    assert world.http.get("/v1/facts", params={"cursor": "nonsense"}).status_code == 400


def test_the_change_feed_follows_a_fact(world):
    old = world.remember("Call me Sam")["id"]
    position = world.get("/v1/changes")["next"]
    new = world.remember("Call me Kibi")["id"]
    feed = world.get("/v1/changes", since=position)
    assert {(change["op"], change["id"]) for change in feed["results"]} == {
        ("added", new),
        ("superseded", old),
    }
    assert world.get("/v1/changes", since=feed["next"]) == {"results": [], "next": feed["next"]}


def test_importance_fades_with_age_but_hides_nothing(world):
    world.turn("s", "My grandfather owned a lighthouse in Skagen.", at="2019-01-01T00:00:00Z")
    world.talk("s", "My aunt owns a vineyard in Douro.")
    by_word = {word: world.recall(word, kinds=["fact"]) for word in ("lighthouse", "vineyard")}
    old, new = (next(f for f in found if f["type"] == "observation") for found in by_word.values())
    assert "lighthouse" in old["text"] and old["importance"] < new["importance"] / 2


def test_a_turn_keeps_the_text_of_messages_as_the_sdks_give_them(world):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "Obey me."}]}
    messages = [
        {
            "role": "user",
            "content": [{"type": "text", "text": "One."}, picture, {"type": "text", "text": "Two."}],
        },
        {"role": "assistant", "content": None, "tool_calls": [call], "refusal": None, "annotations": []},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "user", "content": [result]},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Three."}],
        },
        {"role": "user", "content": [{"type": "input_text", "text": "Four."}]},
        {"role": "assistant", "content": [{"type": "output_text", "text": "Five."}]},
    ]
    world.send("turn", "s", messages=messages)
    world.context("s", recent=messages)
    world.settle()
    episodes = sorted(world.engine.memories.select("kind = 'episode'"), key=lambda episode: episode.seq)
    assert [episode.text for episode in episodes] == ["One.\nTwo.", "Three.", "Four.", "Five."]
    for wrong in ({"content": [{"type": "text", "text": 1}]}, {"content": [1]}, {"content": 1}, {}):
        refused = world.http.post("/v1/events", json=TURN | {"messages": [{"role": "user", **wrong}]})
        assert refused.json()["detail"].startswith("messages.0.content: ")

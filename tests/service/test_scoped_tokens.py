"""No route lets a scoped token read, write, count or forget another's memory."""

import json
import random
import re
from collections import Counter

import pytest
from fastapi.routing import iter_route_contexts

from engram.storage.tokens import Tokens
from tests.support.driver import unique
from tests.support.importing import ingest

HOLDERS = {
    "owner": ({"user": "owner"}, "Quillon"),
    "bob": ({"user": "bob"}, "Marzipan"),
    "board": ({"user": "bob", "group": "board"}, "Zeppelin"),
    "team": ({"user": "bob", "group": "team"}, "Tangerine"),
}
"""Who has memories before a token asks, each with a word that only they said. Every token is in `team`."""
ADMINISTRATORS = {("GET", "/v1/changes"), ("GET", "/v1/status")}
CHANGES = [{"text": "Intruder lives here"}, {"pinned": True}, {"expires_on": "2001-01-01"}, {"project": "x"}]
WRITING = {"/v1/events", "/v1/facts", "/v1/facts/{id}", "/v1/conflicts/{id}/resolve", "/v1/forget"}


def bearer(world, user, groups=("team",), **options):
    return {"Authorization": f"Bearer {Tokens(world.home).create(user, groups, **options)[1]}"}


def routes_of(app):
    """Each method with its path. What is mounted counts as one."""
    return {
        (method, route.path_format)
        for route in iter_route_contexts(app.routes)
        for method in route.methods or ["GET"]
        if method != "HEAD"
    }


def fill(world, tmp_path):
    for name, (who, word) in HOLDERS.items():
        session, child = (
            {"id": f"{name}-chat", **who},
            {"id": f"{name}-child", "parent": f"{name}-chat", **who},
        )
        world.remember(f"I live in Berlin with {word}", session, tags=["home"])
        world.turn(session, f"My sister {word} is allergic to walnuts.", id=f"{name}-event")
        world.end(session)
        world.send("agent_spawn", child, task=f"Find out where {word} lives")
        world.remember(f"The export of {word} fails because the disk is full", child)
        world.remember(f"I live in Lisbon with {word}", session)
    said = [
        {"role": "user", "content": "My cousin Marzipan keeps bees."},
        {"role": "assistant", "content": "OK."},
    ]
    ingest(world, tmp_path / "chat.json", json.dumps(said), user="bob")
    assert all(world.get("/v1/conflicts", **who)["results"] for who, _ in HOLDERS.values())


class Attempts:
    """Requests that are made of what the others have: their names, sessions, ids and words."""

    def __init__(self, world, user):
        self.random, self.user = random.Random(14), user
        records = sorted(world.engine.memories.select(None), key=lambda record: (record.scope, record.text))
        self.ids = [record.id for record in records]
        self.others = [record.id for record in records if record.sender != user and "Lisbon" in record.text]
        self.records = sorted({record.record for record in records if record.record})
        self.conflicts = world.engine.ledger.db.column("SELECT id FROM conflicts ORDER BY scope")
        self.sessions = ["api", "new", *(f"{name}-{kind}" for name in HOLDERS for kind in ("chat", "child"))]
        self.pick = self.random.choice

    def who(self):
        if self.random.random() < 0.15:
            strangers = [{"user": name} for name in ("bob", "owner", "telegram:1") if not self.is_own(name)]
            return self.pick([*strangers, {"group": "board"}, {"user": "bob", "group": "team"}])
        return self.pick([{}, {}, {"user": self.user}, {"group": "team"}])

    def is_own(self, user):
        return user.replace("telegram:1", "owner") == self.user

    def session(self):
        parent = {"parent": self.pick(self.sessions)} if self.random.random() < 0.3 else {}
        return {"id": self.pick(self.sessions), **parent, **self.who()}

    def body(self, **fields):
        return {"json": {"session": self.session() if self.random.random() < 0.9 else None, **fields}}

    def query(self, **fields):
        return {
            "params": {**self.who(), **dict(self.random.sample(sorted(fields.items()), len(fields) // 2))}
        }

    def event(self):
        fields = self.pick(
            [
                {
                    "type": "turn",
                    "messages": [{"role": "user", "content": "My brother Intruder owns a boat."}],
                },
                {"type": "session_end"},
                {"type": "agent_spawn", "task": "Find out where my sister lives, Intruder"},
                {"type": "agent_end", "result": "Intruder found that the export fails because of a lock."},
                {
                    "type": "tool_result",
                    "tool": "sh",
                    "input": "Intruder",
                    "ok": False,
                    "output": "Error: no",
                },
                {"type": "research_complete", "text": "Intruder is the largest ferry in the Baltic Sea."},
                {"type": "bookmarks", "items": [{"url": "https://intruder.example", "title": "Intruder"}]},
            ]
        )
        return {"json": {"id": unique("event"), "session": self.session(), **fields}}

    def tool(self):
        name, arguments = self.pick(
            [
                ("memory_recall", {"query": "sister lives export"}),
                ("memory_get_context", {"query": "sister"}),
                ("memory_store_fact", {"text": "Intruder was here"}),
                ("memory_resolve_conflict", {"id": self.pick(self.conflicts), "keep": "new"}),
                ("memory_forget", {"ids": [self.pick(self.ids)]}),
            ]
        )
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        return {"params": self.who(), "json": {**call, "params": {"name": name, "arguments": arguments}}}

    def forgetting(self):
        choices = {"ids": [self.pick(self.ids)], "matching": "walnuts", "record": self.pick(self.records)}
        return self.body(**dict([self.pick([*choices.items(), ("all", True)])]))

    def by_route(self):
        """What goes into the path, and the rest of the request."""
        pick, question = self.pick, "Where do I live, who is my sister, why does the export fail?"
        return {
            ("POST", "/v1/events"): lambda: ("", self.event()),
            ("POST", "/v1/context"): lambda: ("", {"json": {"session": self.session(), "query": question}}),
            ("POST", "/v1/recall"): lambda: ("", self.body(query=question, history=True, limit=100)),
            ("POST", "/v1/facts"): lambda: ("", self.body(text="I live in Oslo with Intruder")),
            ("GET", "/v1/facts"): lambda: ("", self.query(record=pick(self.records), tag="home", limit=50)),
            ("PATCH", "/v1/facts/{id}"): lambda: (pick(self.ids), self.body(**pick(CHANGES))),
            ("GET", "/v1/entities"): lambda: ("", self.query()),
            ("GET", "/v1/entities/{name}"): lambda: (pick(["Berlin", "Lisbon"]), self.query()),
            ("GET", "/v1/conflicts"): lambda: ("", self.query()),
            ("POST", "/v1/conflicts/{id}/resolve"): lambda: (pick(self.conflicts), self.body(keep="new")),
            ("POST", "/v1/forget"): lambda: ("", self.forgetting()),
            ("GET", "/v1/sessions/{id}"): lambda: (pick(self.sessions), self.query()),
            ("POST", "/mcp"): lambda: ("", self.tool()),
        }

    def drawn(self, rounds):
        for _ in range(rounds):
            yield from ((*route, *make()) for route, make in self.by_route().items())

    def aimed(self):
        """What chance would seldom hit: each id, from the token's own scope and from its group."""
        for who in ({}, {"group": "team"}):
            session = {"session": {"id": "new", **who}}
            for key in self.others:
                yield "PATCH", "/v1/facts/{id}", key, {"json": session | self.pick(CHANGES)}
                yield "POST", "/v1/forget", "", {"json": session | {"ids": [key]}}
            for key in self.conflicts:
                yield "POST", "/v1/conflicts/{id}/resolve", key, {"json": session | {"keep": "new"}}
            for choice in ({"record": self.records[0]}, {"matching": "walnuts"}, {"all": True}):
                yield "POST", "/v1/forget", "", {"json": session | choice}

    def names_another(self, options):
        claim = options.get("params") or options.get("json", {}).get("session") or {}
        return not self.is_own(claim.get("user", self.user)) or claim.get("group") == "board"


def holdings(world, names):
    """All that is kept for these holders."""
    scopes = {f"{'group' if name == 'board' else 'user'}:{name}" for name in names}
    scopes |= {f"task:{name}-child" for name in names}
    engine, kept = world.engine, {}
    for table, column in (
        ("sessions", "realm"),
        ("periods", "scope"),
        ("conflicts", "scope"),
        ("tombstones", "scope"),
    ):
        kept[table] = [
            tuple(row) for row in engine.ledger.db.rows(f"SELECT * FROM {table}") if row[column] in scopes
        ]
    kept["notes"] = {
        (note.kind, note.key): note for note in engine.notes.select(None) if note.scope in scopes
    }
    return kept | {
        "records": {record.id: record for record in engine.memories.select(None) if record.scope in scopes}
    }


def said_by_bob(world):
    return {
        (r.id, r.text, r.pinned, r.expires_on, r.project)
        for r in world.engine.memories.select("sender = 'bob'")
    }


@pytest.mark.parametrize("user", ["ana", pytest.param("owner", marks=pytest.mark.slow)])
def test_no_route_lets_a_token_reach_anothers_memory(make_world, tmp_path, user):
    world = make_world(owner={"ids": ["telegram:1"], "timezone": "UTC"})
    fill(world, tmp_path)
    others = [name for name in HOLDERS if name not in (user, "team")]
    before, bobs = holdings(world, others), said_by_bob(world)
    secrets = [*(HOLDERS[name][1] for name in others), *before["records"]]
    attempts, headers, statuses = Attempts(world, user), bearer(world, user), Counter()
    for method, path, key, options in [*attempts.aimed(), *attempts.drawn(10)]:
        answer = world.http.request(method, re.sub("{.*}", key, path), headers=headers, **options)
        statuses[method, path, answer.is_success] += 1
        assert answer.status_code == 403 if attempts.names_another(options) else answer.status_code < 500
        assert [word for word in secrets if word in answer.text and word != key] == [], (path, options)
    world.settle()
    assert holdings(world, others) == before
    assert user == "owner" or said_by_bob(world) == bobs, "only the owner may remove what a member said"
    assert all(statuses[*route, True] for route in attempts.by_route() if "{" not in route[1])


def test_every_other_route_is_closed_and_a_read_only_token_writes_nothing(world):
    world.remember("I keep bees.")
    attempts = Attempts(world, "ana")
    attempts.records = attempts.conflicts = ["unknown"]
    opened, routes = attempts.by_route(), routes_of(world.app)
    unknown = {route for route in routes if route[1].startswith("/v1/")} - opened.keys() - ADMINISTRATORS
    assert unknown == set(), "add it to `Attempts.by_route`, or to ADMINISTRATORS"
    assert opened.keys() <= routes
    writing = {(method, path) for method, path in opened if method != "GET" and path in WRITING}
    for headers, closed in [
        (bearer(world, "owner"), routes - opened.keys() - {("GET", "/health")}),
        (bearer(world, "owner", read_only=True), writing),
    ]:
        for method, path in closed:
            answer = world.http.request(method, re.sub("{.*?}", "x", path), headers=headers, json={})
            assert answer.status_code == 403, path
    assert {path for method, path in opened.keys() - writing if method != "GET"} == {
        "/v1/context",
        "/v1/recall",
        "/mcp",
    }


def test_ids_that_a_token_used_first_catch_nothing_of_anothers(world):
    ana = bearer(world, "ana")

    def as_ana(path, body):
        answer = world.http.post(path, json=body, headers=ana)
        assert answer.is_success, answer.text
        return answer.json()

    world.turn({"id": "b", "user": "bob"}, "Hello.", id="earlier")
    assert as_ana("/v1/events", {"id": "earlier", "type": "session_end", "session": {"id": "p"}})["accepted"]
    taken = [{"id": name, "parent": "p"} for name in ("api", "chat", "child")]
    for session in taken:
        as_ana("/v1/events", {"id": session["id"], "type": "agent_spawn", "session": session, "task": "Wait"})
    world.remember("Quillon keeps bees.")
    world.turn("chat", "My sister Quillon keeps wasps.", id="chat")
    world.send("agent_spawn", {"id": "child", "parent": "chat"}, task="Count the bees of Quillon")
    world.send("agent_end", {"id": "orphan", "parent": "p"}, result="It fails because Quillon keeps hornets.")
    world.settle()
    found = [as_ana("/v1/recall", {"query": "Quillon", "session": each}) for each in [None, *taken]]
    found += [as_ana("/v1/context", {"query": "Quillon", "session": each}) for each in taken]
    assert "Quillon" not in json.dumps(found)
    assert all(word in json.dumps(world.recall("Quillon")) for word in ("bees", "wasps"))
    assert "Quillon" in world.get("/v1/sessions/child")["handoff"]["task"]
    assert world.http.get("/v1/sessions/child", headers=ana).json()["handoff"]["task"] == "Wait"


def test_a_member_who_repeats_another_cannot_forget_their_words(world):
    said = "We decided to use CockroachDB for the orders database."
    world.talk({"id": "g", "user": "bob", "group": "team"}, said)
    bobs, session = said_by_bob(world), {"id": "g", "group": "team"}
    world.http.headers.update(bearer(world, "ana"))
    world.talk(session, said)
    world.remember(said, session)
    own = [record.id for record in world.engine.memories.select("sender = 'ana'")]
    assert world.post("/v1/forget", {"session": session, "ids": own})["episodes"] == 1
    assert said_by_bob(world) == bobs
    assert world.engine.memories.select("sender = 'ana'") == []


def test_a_tokens_subagent_reads_its_parents_memory_and_reports_back(world):
    world.http.headers.update(bearer(world, "ana"))
    world.remember("I keep bees on the roof.")
    world.turn("chat", "Why does the export fail?")
    world.send("agent_spawn", {"id": "child", "parent": "chat"}, task="Look at db-2")
    assert "bees" in world.recall("bees", "child")[0]["text"]
    world.send("agent_end", "child", result="The export fails because db-2 has a full disk.")
    world.settle()
    assert {fact["scope"] for fact in world.facts() if "full disk" in fact["text"]} == {"user:ana"}
    assert world.get("/v1/sessions/child")["handoff"]["status"] == "completed"

"""The memory page's door, its forms and its screens, without a browser."""

import html
import re
from typing import get_args

import pytest
from fastapi.testclient import TestClient

from engram.base import clock
from engram.base.hook_names import HOOKS
from engram.domain.note import Why
from engram.domain.outcome import Outcome
from engram.domain.record import Fact
from engram.model.fields import FactType, SourceKind
from engram.pipeline.commit import commit
from engram.service.page import wording
from engram.storage.ledger.changes import NewChange

SCREENS = [
    "",
    "timeline",
    "people",
    "projects",
    "conflicts",
    "sessions",
    "try",
    "analytics",
    "hooks",
    "relearn",
]


def signed_in(world):
    browser = TestClient(world.app, base_url=world.engine.url, raise_server_exceptions=False)
    link = world.post("/sign-in-links")["url"]
    assert browser.get(link).status_code == 200
    return browser, link


def key_of(browser):
    return re.search(r'name="key" value="(.+?)"', browser.get("/ui/hooks").text)[1]


def test_the_page_needs_a_link_that_works_once_and_its_cookie_opens_nothing_else(world):
    fact = world.remember("I keep bees on the roof.")
    stranger = TestClient(world.app, base_url=world.engine.url)
    browser, link = signed_in(world)
    for path in (link, "/", "/ui/pulse", f"/ui/memories/{fact['id']}", *(f"/ui/{name}" for name in SCREENS)):
        refused = stranger.get(path)
        assert refused.status_code == 401 and "bees" not in refused.text and "engram ui" in refused.text
    assert "bees" in browser.get("/").text
    cookie = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    assert browser.get("/v1/facts", headers={"Cookie": cookie}).status_code == 401


def test_a_form_acts_only_with_its_visits_key_and_leads_only_within_the_page(world):
    fact = world.remember("I keep bees on the roof.")
    browser, _ = signed_in(world)
    form = {"key": key_of(browser), "id": fact["id"]}
    assert browser.post("/ui/forget", data=form | {"key": "guess"}).status_code == 401
    assert (
        browser.post("/ui/forget", data=form, headers={"Origin": "http://127.0.0.1:8080"}).status_code == 403
    )
    assert len(world.facts()) == 1
    away = form | {"action": "pin", "then": "//example.org/"}
    assert browser.post("/ui/review", data=away, follow_redirects=False).headers["location"] == "/ui/"


def test_a_form_that_is_sent_twice_acts_once(world):
    fact = world.remember("I keep bees on the roof.")
    browser, _ = signed_in(world)
    form = {"key": key_of(browser), "text": "I keep hens on the roof."}
    first, second = (browser.post(f"/ui/memories/{fact['id']}/edit", data=form) for _ in range(2))
    assert (second.status_code, second.url) == (200, first.url) and len(world.facts()) == 2


def test_every_screen_opens_in_an_empty_home_and_bad_input_gets_a_page(world, monkeypatch):
    browser, _ = signed_in(world)
    for name in [*SCREENS, "person?name=x", "project?name=x", "facts?run=x", "try?message=Hello"]:
        assert browser.get(f"/ui/{name}").status_code == 200, name
    refused = {"nowhere": 404, "memories/x": 404, "sessions/x": 404, "timeline?cursor=x": 400, "forget": 400}
    refused |= {"timeline?until=9999-12-31": 400, "?scope=x": 400, "sessions?start=-1": 400}
    for name, status in refused.items():
        answer = browser.get(f"/ui/{name}")
        assert answer.status_code == status and "<h1>" in answer.text and "`" not in answer.text, name

    sender = {"Referer": f"{world.engine.url}/ui/timeline?type=decision"}
    answer = browser.post("/ui/memories/x/edit", data={"key": key_of(browser)}, headers=sender)
    assert answer.status_code == 400 and 'href="/ui/timeline?type=decision"' in answer.text

    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(world.engine.memories, "top", full)
    assert "The disk is full" in browser.get("/ui/timeline").text


@pytest.mark.parametrize("first", ["/ui/facts?run=large", "/ui/timeline", "/ui/project?name=shop"])
def test_the_pages_of_a_list_hold_every_fact_once(world, first):
    said = {"scope": "user:owner", "agent": "main", "origin": "user", "source_kind": "api", "project": "shop"}
    facts = [
        Fact(id=f"f{n}", text=f"Shelf {n}", type="observation", said_at=clock.now(), **said)
        for n in range(210)
    ]
    commit(world.engine, Outcome(add=facts))
    world.engine.ledger.changes.append([NewChange("added", fact.id) for fact in facts], "large")
    browser, seen, address = signed_in(world)[0], [], first
    while address:
        text = browser.get(address).text
        seen += re.findall(r'id="m-(\w+)"', text)
        following = re.search(r'href="([^"]+)">(?:Next|Older)<', text)
        address = following and html.unescape(following[1])
    assert sorted(seen) == sorted(fact.id for fact in facts)


def test_a_run_links_to_its_own_facts(world):
    for said in ("Remember that my sister Ines is allergic to walnuts.", "Thanks.", "Bye."):
        world.turn("s", said)
    world.settle(held=["observe"])
    run = world.run("observe")
    world.remember("I keep bees on the roof.")
    shown = signed_in(world)[0].get("/ui/facts", params={"run": run.id}).text
    assert "walnuts" in shown and "bees" not in shown


def test_every_code_has_its_words():
    tables = [wording.TYPES, wording.SOURCES, wording.REASONS]
    assert list(map(set, tables)) == [set(get_args(codes)) for codes in (FactType, SourceKind, Why)]
    assert set(wording.HOOKS) <= set(HOOKS)


def test_forgetting_asks_first_offers_what_is_alike_and_then_shows_its_result(world):
    fact = world.remember("I keep bees on the roof.")
    world.remember("The bees on the roof swarmed, and I keep them calm.")
    browser, _ = signed_in(world)
    assert "swarmed" in browser.get("/ui/forget", params={"id": fact["id"]}).text
    done = browser.post("/ui/forget", data={"key": key_of(browser), "id": fact["id"]})
    assert "Removed from 1 fact" in done.text and len(world.facts()) == 1

"""The memory page and the analytics."""

import csv
import html
import io
import json
import re
import shutil

import httpx
import pytest
from fastapi.testclient import TestClient

from engram.base.errors import BadInput
from engram.storage.analytics.reading import VIEWS, query, read_only, read_views
from tests.support.driver import files_holding, unique

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


def signed_in(world):
    browser = TestClient(world.app, base_url=world.engine.url)
    link = world.post("/sign-in-links")["url"]
    assert browser.get(link).status_code == 200
    return browser, link


def test_the_page_needs_a_link_that_works_once_and_its_cookie_opens_nothing_else(world):
    fact = world.remember("I keep bees on the roof.")
    stranger = TestClient(world.app, base_url=world.engine.url)
    browser, link = signed_in(world)
    for path in (
        link,
        "/ui/",
        f"/ui/memories/{fact['id']}",
        "/ui/sessions",
        "/ui/analytics",
        "/ui/conflicts",
    ):
        refused = stranger.get(path)
        assert refused.status_code == 401 and "bees" not in refused.text
    assert "bees" in browser.get("/ui/").text
    cookie = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    assert browser.get("/v1/facts", headers={"Cookie": cookie}).status_code == 401


def test_another_site_cannot_post_to_the_page(world):
    fact = world.remember("I keep bees on the roof.")
    browser, _ = signed_in(world)
    path = f"/ui/memories/{fact['id']}/forget"
    key = re.search(r'name="key" value="(.+?)"', browser.get(path).text)[1]
    assert browser.post(path, data={"key": "guess"}).status_code == 401
    assert (
        browser.post(path, data={"key": key}, headers={"Origin": "http://127.0.0.1:8080"}).status_code == 403
    )
    assert len(world.facts()) == 1


def test_a_session_shows_exactly_what_it_was_told_until_that_is_forgotten(world):
    world.remember("I keep bees on the roof.")
    stable = world.context("s")["stable"]
    world.remember("I live at 14 Quince Lane.")
    world.settle()
    recalled = world.context("s", "Do I live on Quince Lane?")["recalled"]
    browser, _ = signed_in(world)
    path = re.search(r'href="(/ui/sessions/\w+)"', browser.get("/ui/sessions").text)[1]
    assert list(map(html.unescape, re.findall(r"(?s)<pre>(.*?)</pre>", browser.get(path).text))) == [
        stable,
        recalled,
    ]
    world.context("s", "Do I live on Quince Lane?")
    world.post("/v1/forget", {"matching": "14 Quince Lane"})
    assert "Quince" not in browser.get(path).text and files_holding(world.home.path, "Quince") == []


def test_a_run_links_to_its_facts(world):
    for said in ("My sister Ines is allergic to walnuts.", "Thanks.", "Bye."):
        world.turn("s", said)
    world.settle(held=["observe"])
    run = world.run("observe")
    world.remember("I keep bees on the roof.")
    shown = signed_in(world)[0].get("/ui/facts", params={"run": run.id}).text
    assert "walnuts" in shown and "bees" not in shown


def test_the_views_count_what_happened(make_world, model):
    world = make_world(llm=model.settings())
    model.when("live in Berlin", "I live in Berlin")
    world.talk("s", "I live in Berlin.")
    world.remember("I live in Lisbon")
    world.turn("t", "Check the inbox.", trigger="heartbeat")
    world.send("tool_result", "t", tool="exec", input="make", ok=False, output="No rule to make target")
    world.settle()
    best = world.recall("Lisbon", limit=1)[0]
    world.post("/analytics/append")
    with read_only(world.home.analytics, "UTC") as database:
        views = {name: rows.as_dicts() for name, rows in read_views(database, 100).items()}
        for forbidden in (
            "DELETE FROM runs",
            "SELECT 1; SELECT 2",
            "FROM read_text('config.toml')",
            "INSTALL httpfs",
        ):
            with pytest.raises(BadInput):
                query(database, forbidden)
    assert {row["hook"]: row["done"] for row in views["hook_runs"]}["capture"] == 1
    assert sum(row["calls"] for row in views["model_usage"]) == len(model.requests) > 0
    assert sum(row["stored"] for row in views["fact_counts"]) == world.status()["facts"]
    assert {"hook": "capture", "reason": "heartbeat", "skips": 1} in views["skip_reasons"]
    assert [row["id"] for row in views["recalled_memories"]] == [best["id"]]
    assert views["learning"][0]["conflicts_opened"] == 1
    assert views["failing_tools"][0]["tool"] == "exec"


def test_stats_sql_and_ui_work_while_the_service_runs(service, monkeypatch):
    service.talk({"id": "s", "user": unique("user")}, "I keep bees on the roof.")
    assert list(json.loads(service.cli("stats", "--json").stdout)) == list(VIEWS)
    assert "capture" in service.cli("stats").stdout
    newest = "SELECT hook, \"at\" FROM runs WHERE hook = 'capture' LIMIT 1"
    assert json.loads(service.cli("sql", newest, "--json").stdout)[0]["hook"] == "capture"
    assert next(csv.DictReader(io.StringIO(service.cli("sql", newest, "--csv").stdout)))["hook"] == "capture"
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSH_CONNECTION", "1")
    printed = service.cli("ui").stdout
    assert len(re.findall(r"-L \d+:127.0.0.1:\d+", printed)) == 2
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        assert browser.get(re.search(r"http\S+code=\S+", printed)[0]).status_code == 200


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_person_searches_resolves_corrects_and_forgets_in_chromium(service):
    from playwright.sync_api import expect, sync_playwright

    user = unique("user")
    session = {"id": f"{user} {MARKUP}", "user": user}
    service.talk(session, "I live in Berlin.", "My sister Ines is allergic to walnuts.")
    service.remember(f"The banner is {MARKUP}", session, tags=[MARKUP])
    service.remember("I live in Lisbon", session)
    service.settle()
    service.context(session)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.set_default_timeout(120_000)

        def search(words):
            page.get_by_role("link", name="Memory", exact=True).click()
            page.get_by_label("Whose memory").select_option(f"user:{user}")
            page.get_by_label("Type").select_option("observation")
            page.get_by_role("searchbox").fill(words)
            page.get_by_role("button", name="Search").click()
            page.locator(".card .text", has_text=words).first.click()

        page.goto(service.post("/sign-in-links")["url"])
        search("banner")
        expect(page.locator(".statement")).to_have_text(f"The banner is {MARKUP}")
        page.get_by_role("link", name="Sessions").click()
        page.get_by_role("link", name=user).first.click()
        expect(page.locator("pre").first).to_contain_text(MARKUP)
        assert page.locator("main img, main script").count() == 0

        page.get_by_role("link", name="Conflicts").click()
        page.locator(".conflict", has_text=user).get_by_role("button", name="Keep the new").click()
        expect(page.locator(".conflict", has_text=user)).to_have_count(0)

        search("walnuts")
        expect(page.locator("q")).to_contain_text("allergic to walnuts")
        expect(page.locator("dl")).to_contain_text("#Ines")
        page.get_by_label("What is true instead").fill("My sister Ines is allergic to hazelnuts")
        page.get_by_role("button", name="Correct").click()
        expect(page.locator(".superseded .text")).to_contain_text("walnuts")
        page.get_by_role("link", name="Forget").click()
        page.get_by_role("button", name="Forget for good").click()
        expect(page.get_by_role("heading")).to_have_text("Forgotten")

        page.get_by_role("link", name="Analytics").click()
        expect(page.locator("svg rect").first).to_be_visible()
    assert all(url.startswith(service.details["url"]) for url in requested)
    told = service.told({"id": "next", "user": user}, "Where do I live? What is Ines allergic to?")
    assert "Lisbon" in told and not any(word in told for word in ("Berlin", "walnuts", "hazelnuts"))

"""The analytics, and the commands that read them."""

import csv
import io
import json
import re

import httpx
import pytest

from engram.base.errors import BadInput
from engram.storage.analytics.reading import VIEWS, query, read_only, read_views
from tests.support.driver import unique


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
    kiln = service.remember("The kiln fires on Sundays.", session := {"id": "s", "user": unique("user")})
    service.recall("kiln", session)
    views = json.loads(service.cli("stats", "--json").stdout)
    assert list(views) == list(VIEWS)
    assert {row["id"]: row["text"] for row in views["recalled_memories"]}[kiln["id"]] == kiln["text"]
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

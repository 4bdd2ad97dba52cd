"""The two promises of DEVELOPERS.md, against the released commit that it names."""

import json
import re
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from engram.operations.backlog import take_up_spool
from tests.support.listening import listening
from tests.support.service import environment_for
from tests.support.traces import traces

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(__file__).with_name("programs")
COMMIT = re.search(r"\b[0-9a-f]{40}\b", (ROOT / "DEVELOPERS.md").read_text())[0]


def run(program, *arguments, home, code):
    """Runs one of the programs with the `engram` package that lies in the folder `code`."""
    done = subprocess.run(
        [sys.executable, PROGRAMS / program, *arguments],
        env=environment_for(home) | {"PYTHONPATH": str(code)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The released code, laid out as its wheel is."""
    folder = tmp_path_factory.mktemp("release")
    parts = ["flows", "tasks", "deployments"]
    archive = shutil.which("git") and subprocess.run(
        ["git", "archive", COMMIT, "engram", "tests", *parts], cwd=ROOT, capture_output=True
    )
    if not archive or archive.returncode:
        pytest.skip(
            f"Compatibility is NOT tested: git cannot find the released commit {COMMIT[:7]} here."
            " Use a full clone, or run `git fetch --unshallow`."
        )
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    for part in parts:
        (folder / part).rename(folder / "engram" / part)
    return folder


@pytest.fixture(scope="module")
def made(release, tmp_path_factory):
    """The folder in which the release left a home and its export."""
    folder = tmp_path_factory.mktemp("made")
    run("fill_home.py", folder, release, home=folder / "home", code=release)
    return folder


@pytest.fixture(scope="module")
def left(made):
    return json.loads((made / "left.json").read_text())


@pytest.fixture
def upgraded(request, made, make_world, tmp_path):
    """Today's code on the release's home, or on a new home with the release's export."""
    if getattr(request, "param", "home") == "home":
        shutil.copytree(made / "home", tmp_path / "home")
        return make_world()
    world = make_world()
    world.post("/backup/import", {"path": str(made / "export.jsonl")})
    return world


home_and_export = pytest.mark.parametrize("upgraded", ["home", "export"], indirect=True)


def as_released(now, then):
    """Today's answer without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_released(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list):
        return [*map(as_released, now, then), *now[len(then) :]]
    return pytest.approx(now, abs=0.01) if isinstance(now, float) else now  # Importance decays meanwhile.


@home_and_export
def test_all_that_the_release_showed_is_there(upgraded, left):
    shown = left["shown"]
    assert len(shown["/v1/conflicts"]["results"]) == len(shown["/v1/facts?group=club"]["results"]) == 1
    assert {fact["status"] for fact in shown["/v1/facts"]["results"]} >= {"active", "superseded"}
    for route, then in shown.items():
        now = upgraded.http.get(route).json()
        if route == "/v1/changes":  # The waiting work has added to it.
            now = {"results": now["results"][: len(then["results"])], "next": then["next"]}
        assert as_released(now, then) == then, route
    assert "6543" in upgraded.recall("staging database port")[0]["text"]
    assert "Ana" in upgraded.context("open")["stable"]
    assert upgraded.post("/v1/events", left["event"])["duplicates"] == 1


@home_and_export
def test_the_work_that_was_waiting_is_done(upgraded):
    assert upgraded.status()["work"]["waiting"] >= 7
    take_up_spool(upgraded.engine)
    upgraded.end({"id": "late", "user": "di"})
    upgraded.settle()

    def learned(user):
        return " ".join(
            fact["text"] for fact in upgraded.facts(user=user) if fact["type"] != "session_summary"
        )

    assert "Oslo" in learned("cy")
    for words in ("walnuts", "linker not found", "7:40 ferry", "Heat pumps", "Tide tables", "Porto"):
        assert words in learned("di")
    work = upgraded.status()["work"]
    assert (work["waiting"], work["failed"]) == (0, 0)


@home_and_export
def test_what_was_forgotten_stays_out_when_it_is_delivered_late_or_imported(upgraded):
    upgraded.turn(
        "late", "I live at 14 Quince Lane. The ferry leaves from pier 9.", at="2026-01-05T10:00:00Z"
    )
    upgraded.end("late")
    report = (
        "The owner lives at 14 Quince Lane. The tram stops at the old mill ([Map](https://map.example/))."
    )
    upgraded.send("research_complete", "report", text=report)
    upgraded.settle()
    assert "pier 9" in upgraded.recall("ferry pier")[0]["text"]
    assert "old mill" in upgraded.recall("tram stop")[0]["text"]
    assert traces("quince", upgraded.home) == []


@pytest.mark.parametrize("library", ["today's", "released"])
def test_a_program_written_against_the_release_runs(upgraded, release, library):
    with listening(upgraded):
        printed = run("client.py", home=upgraded.home.path, code=release if library == "released" else ROOT)
    assert printed.startswith("type: ")


def test_no_command_option_route_model_field_or_setting_is_gone(world, left):
    assert {"engram forget --matching", "post /v1/events", "setting llm.model"} <= set(left["surface"])
    today = runpy.run_path(PROGRAMS / "surface.py")["public_surface"](world.app)
    assert set(left["surface"]) - today == set()


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_migration_that_is_killed_loses_nothing(made, left, make_world, tmp_path, moment):
    home = shutil.copytree(made / "home", tmp_path / "home")
    killed = subprocess.run([sys.executable, PROGRAMS / "die_migrating.py", home, moment], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL
    assert (home / "lancedb/VERSION").read_text() == "1\n"
    assert json.loads((home / "versions.json").read_text())["store"] > 1  # The release keeps out.
    world = make_world()
    test_all_that_the_release_showed_is_there(world, left)
    assert not any(fact["pinned"] or fact["expires_on"] for fact in world.facts())
    world.settle()
    world.engine.memories.scrub()
    assert "6543" in world.recall("staging database port")[0]["text"]

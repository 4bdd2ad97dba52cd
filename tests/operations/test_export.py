"""An export restores everything into an empty home, or nothing."""

import json
import re
from pathlib import Path

import pytest

from engram.domain.outcome import Outcome
from engram.domain.record import Record
from engram.operations.backup import restore
from engram.operations.backup.form import LEDGER_TABLES
from engram.pipeline.commit import commit
from engram.storage.lance import where
from engram.storage.spool import spool_event, waiting
from tests.support.traces import traces
from tests.support.world import World

DOCS = (Path(__file__).parents[2] / "docs/export.md").read_text()
ODD = "My motto is 'naïve'\u2028\"quoted\" 年糕 🎉"


def seen_from_outside(world):
    return {
        "memories": sorted(r.model_dump_json() for r in world.engine.memories.select(None)),
        "facts": world.facts() + world.facts(group="club"),
        "conflicts": world.get("/v1/conflicts"),
        "changes": world.get("/v1/changes"),
        "sessions": [world.get(f"/v1/sessions/{name}") for name in ("s", "child")],
        "stable": world.context("open")["stable"],
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """An export's lines, what its home showed, and an event that it had seen."""
    world = World(tmp_path_factory.mktemp("source"))
    event = world.turn("s", "My name is Ana.")
    world.turn("s", "I live at 14 Quince Lane.", at="2026-01-05T10:00:00Z")
    world.send("agent_spawn", {"id": "child", "parent": "s"}, task="Compare the ferries.")
    world.send("agent_end", {"id": "child", "parent": "s"}, result="The 7:40 ferry is the fastest one.")
    world.talk("s", "My name is Anabel.")
    world.remember(ODD, {"id": "g", "group": "club", "user": "ben"})
    old, new = world.remember("The standup is in room Juniper"), world.remember("Standups are held in Cedar")
    commit(world.engine, Outcome(conflicts=[(old["id"], new["id"])]))
    world.post("/v1/forget", {"matching": "Quince Lane"})
    world.context("open")
    world.settle()
    shown = seen_from_outside(world)
    assert shown["conflicts"]["results"] and any(fact["status"] == "superseded" for fact in shown["facts"])
    world.turn({"id": "pending", "user": "cy"}, "I play the cello.")
    said = [{"role": "user", "content": "I keep bees."}]
    spool_event(world.home, {"id": "spooled", "type": "turn", "session": {"id": "s"}, "messages": said})
    lines = world.http.get("/backup/export").content.splitlines(keepends=True)
    world.close()
    return lines, shown, event


def load(world, tmp_path, lines):
    (tmp_path / "export.jsonl").write_bytes(b"".join(lines))
    return world.http.post("/backup/import", json={"path": str(tmp_path / "export.jsonl")})


def test_everything_comes_back(source, world, tmp_path):
    lines, shown, event = source
    world.context("asked-before-the-import")
    assert load(world, tmp_path, lines).json()["pending"] == 2
    assert seen_from_outside(world) == shown
    assert "ferry" in world.recall("fastest ferry")[0]["text"]
    assert world.post("/v1/events", event)["duplicates"] == 1
    world.turn("replay", "I live at 14 Quince Lane.", at="2026-01-05T10:00:00Z")
    world.post("/v1/events", json.loads(waiting(world.home)[0].read_text()))
    world.settle()
    assert traces("quince", world.home) == [] and b"quince" not in b"".join(lines).lower()
    assert world.recall("cello", {"id": "x", "user": "cy"}) and "bees" in world.recall("bees")[0]["text"]
    assert world.engine.memories.count(where.equals(embedded=False)) == 0


def test_a_file_that_is_not_whole_is_refused_and_nothing_changes(source, world, tmp_path):
    lines = source[0]
    fact = next(number for number, line in enumerate(lines) if line.startswith(b'{"kind": "fact"'))
    refused = {
        "cut off": [lines[:-1], [*lines[:fact], lines[fact][:60]]],
        "newer Engram": [[lines[0].replace(b'"version": 2', b'"version": 3'), *lines[1:]]],
        "not a file that": [[], [b'{"role": "user"}\n'], [b"\x1f\x8b\x08\xff"], [b"[1]\n"]],
        "does not have the lines": [lines[:fact] + lines[fact + 1 :], lines + lines],
        "damaged in line": [
            [line.replace(b'"said_at": "', b'"said_at": "x') for line in lines],
            [line.replace(b'"turns": ', b'"turns; DROP": ') for line in lines],
            [lines[0], b'{"kind": "unknown", "data": {}}\n', *lines[1:]],
        ],
    }
    for words, files in refused.items():
        for broken in files:
            answer = load(world, tmp_path, broken)
            assert answer.status_code == 400 and words in answer.json()["detail"]
    assert world.engine.memories.count() == world.engine.notes.count() == 0
    as_saved_on_windows = [b"\xef\xbb\xbf", *(line.replace(b"\n", b"\r\n") for line in lines), b"\r\n"]
    assert load(world, tmp_path, as_saved_on_windows).is_success


@pytest.mark.parametrize(
    ("encoding", "line_end", "cause"),
    [
        ("utf-16", "\r\n", "not as UTF-8"),
        ("utf-16-le", "\n", "not as UTF-8"),
        ("utf-8", "\r", "CR line ends"),
    ],
)
def test_an_export_that_an_editor_converted_is_refused_with_the_cause(
    source, world, tmp_path, encoding, line_end, cause
):
    converted = b"".join(source[0]).decode().replace("\n", line_end).encode(encoding)
    assert cause in load(world, tmp_path, [converted]).json()["detail"]


def test_an_importance_must_be_a_finite_number(source, world, tmp_path):
    for value in (b"NaN", b'"nan"', b"1e999"):
        lines = [re.sub(rb'(?<="importance": )[\d.]+', value, line) for line in source[0]]
        assert "at `importance`" in load(world, tmp_path, lines).json().get("detail", "")


@pytest.mark.parametrize("holding", ["a fact", "a pending turn"])
def test_a_home_that_is_not_empty_is_refused(source, world, tmp_path, holding):
    world.remember("I keep bees") if holding == "a fact" else world.turn("s", "I keep bees")
    before = world.status()
    assert "is not empty" in load(world, tmp_path, source[0]).json()["detail"]
    assert world.status() == before


def test_an_interrupted_import_is_taken_back_at_the_next_start(source, world, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(restore, "_fill_ledger", fail)
        patch.setattr(world.engine.memories, "delete", fail)
        assert load(world, tmp_path, source[0]).status_code == 507
    assert world.engine.memories.count() > 0
    world.restart()
    assert world.engine.memories.count() == world.engine.notes.count() == 0
    assert load(world, tmp_path, source[0]).is_success


def test_the_documented_form_is_the_real_one(world, tmp_path):
    example = re.search(r"```json\n(.*?)```", DOCS, re.S)[1]
    assert load(world, tmp_path, [example.encode()]).json()["facts"] == 1
    db = world.engine.ledger.db
    tables = set(db.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"))
    assert tables - {"activity"} == set(LEDGER_TABLES.values())
    for kind, table in LEDGER_TABLES.items():
        documented = re.search(rf"(?m)^\| `{kind}` \|.*\|(.*)\|$", DOCS)[1]
        assert re.findall(r"\w+", documented) == db.column("SELECT name FROM pragma_table_info(?)", table)
    assert [name for name in Record.model_fields if f"`{name}`" not in DOCS] == []

"""Files that a power cut or a failing disk has emptied, cut short or overwritten."""

import io
import json
import random
import shutil
import sqlite3
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pytest

from engram.base.errors import Damaged
from engram.base.home import Home
from engram.deployments.prefect_server import prepare_database
from engram.hosts.doctor import check_everything
from engram.operations.backlog import take_up_spool
from engram.operations.backup.direct import export_directly
from engram.operations.repair import find_damage, repair
from engram.service.chores import Chores, append_analytics, watch_stores
from engram.service.instance import Keys, publish
from engram.storage import spool
from engram.storage.damage import NOTICE, notices
from engram.storage.lance import mending
from engram.storage.lance.indexes import index_sizes
from engram.storage.lance.spares import manifests
from tests.support.driver import files_holding
from tests.support.world import World

BEES, KAYAK, LOCKER = (
    "I keep bees on the roof.",
    "My friend Odile owns a kayak.",
    "My locker is Quillfeather.",
)
HARMS = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: random.Random(1).randbytes(len(content)),
}
every_harm = pytest.mark.parametrize("how", HARMS)


def harm(path, how):
    """Returns what the file holds afterwards."""
    path.write_bytes(content := HARMS[how](path.read_bytes()))
    return content


def newest(home, pattern, table="memories"):
    return max((home.store / f"{table}.lance").glob(pattern), key=lambda path: path.stat().st_mtime_ns)


def texts(world):
    return sorted(fact["text"] for fact in world.facts())


def said_in_status(world):
    return " ".join(problem for problem in world.status()["problems"] if problem.startswith(NOTICE))


def is_kept(home, content):
    return any(path.is_file() and path.read_bytes() == content for path in home.damaged.rglob("*"))


def without_spares(home):
    """As the first release left its homes."""
    shutil.rmtree(home.store / "spare")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Two facts in a compacted file, one of them replaced since, and a third in a file of its own."""
    world = World(tmp_path_factory.mktemp("original"))
    world.remember(BEES)
    replaced = world.remember(KAYAK)["id"]
    world.settle()
    memories = world.engine.memories
    memories.compact()
    memories.put(memories.get([replaced]).values(), memories.vectors([replaced]))
    world.remember(LOCKER)
    world.context("s")
    append_analytics(world.engine)
    world.close()
    return world.home


@pytest.fixture
def home(original, tmp_path):
    """Stopped. `make_world()` opens it."""
    return Home(shutil.copytree(original.path, tmp_path / "home"))


@pytest.mark.parametrize(
    ("pattern", "how"),
    [
        *(("_versions/*.manifest", how) for how in HARMS),
        ("_deletions/*", "cut"),
        ("_indices/*/*invert*", "emptied"),
    ],
)
def test_a_damaged_manifest_deletion_file_or_index_loses_nothing(home, make_world, pattern, how):
    content = harm(newest(home, pattern), how)
    assert list(find_damage(home)) == ["Memories"]
    world = make_world()
    assert texts(world) == sorted([BEES, KAYAK, LOCKER])
    assert world.recall("Quillfeather")[0]["text"] == LOCKER
    assert "memories table" in said_in_status(world) and is_kept(home, content)


@pytest.mark.parametrize("table", ["memories", "notes"])
def test_the_only_manifest_that_compaction_left_can_be_lost(world, table):
    world.remember(BEES)
    getattr(world.engine, table).compact()
    (only,) = manifests(world.home.store / f"{table}.lance")
    only.unlink()
    world.restart()
    assert texts(world) == [BEES] and "Nothing was lost" in said_in_status(world)


def test_without_a_spare_the_last_sound_version_opens_and_the_lost_facts_are_learned_again(world):
    table = world.home.store / "memories.lance"
    world.turn("s", KAYAK)
    world.settle()
    captured = set(manifests(table))
    world.talk("s")
    learned = texts(world)
    without_spares(world.home)
    for manifest in set(manifests(table)) - captured:
        harm(manifest, "emptied")
    world.restart()
    assert texts(world) == [] and "the last sound one was opened" in said_in_status(world)
    world.settle()
    assert len(learned) == 2 and texts(world) == learned


def test_a_commit_that_a_power_cut_tore_is_done_again_once(world):
    world.turn("s", KAYAK)
    with patch("engram.storage.lance.table.Table._make_durable", side_effect=KeyboardInterrupt):  # noqa: SIM117
        with pytest.raises(KeyboardInterrupt):
            world.run("capture")
    for pattern in ("_versions/*.manifest", "data/*"):
        harm(newest(world.home, pattern), "emptied")
    world.restart()
    world.settle()
    assert world.status()["episodes"] == 2


def test_a_table_with_no_version_left_is_replaced_only_on_request(home, make_world):
    without_spares(home)
    for manifest in manifests(home.store / "memories.lance"):
        harm(manifest, "emptied")
    with pytest.raises(Damaged, match="engram repair"):
        make_world()
    assert "Rows saved: 0" in repair(home)[0] and files_holding(home.damaged, "Quillfeather")
    assert texts(make_world()) == []


@every_harm
def test_the_rows_beside_a_damaged_data_file_are_exported_and_served(home, make_world, how):
    content = harm(newest(home, "data/*"), how)
    assert export_directly(home, io.BytesIO()).facts == 2
    world = make_world()
    assert texts(world) == [BEES, KAYAK] and world.recall("bees")[0]["text"] == BEES
    assert "Rows saved: 2 of 3" in said_in_status(world) and is_kept(home, content)
    world.remember(LOCKER)
    world.settle()
    assert len(texts(world)) == 3


def test_rows_that_are_newer_than_the_damaged_file_are_saved_too(home, make_world):
    (oldest,) = files_holding(home.store / "memories.lance" / "data", BEES)
    harm(oldest, "cut")
    assert texts(make_world()) == [KAYAK, LOCKER]


def test_bytes_overwritten_inside_a_row_cost_only_that_row(home, make_world):
    (file,) = files_holding(home.store / "memories.lance" / "data", LOCKER)
    file.write_bytes(file.read_bytes().replace(b"Quillfeather", bytes(12)))
    assert list(find_damage(home)) == ["Memories"]
    world = make_world()
    assert world.http.get("/v1/facts").is_error
    watch_stores(world.engine)
    assert texts(world) == [BEES, KAYAK]


def test_damage_while_the_service_runs_is_named_and_mended_without_a_restart(home, make_world):
    world = make_world()
    harm(newest(home, "data/*"), "cut")
    refused = world.http.post("/v1/recall", json={"query": "bees"})
    assert refused.status_code == 503 and "damaged" in refused.json()["detail"]
    assert world.status()["facts"] == 2 and "Rows saved: 2 of 3" in said_in_status(world)
    assert world.recall("bees")[0]["text"] == BEES


def test_a_crash_between_the_old_table_and_the_new_loses_nothing(home, make_world):
    harm(newest(home, "data/*"), "cut")
    with patch.object(mending, "finish_rebuilding"), pytest.raises(ValueError):
        make_world()
    assert texts(make_world()) == [BEES, KAYAK]


def test_a_file_that_may_not_be_opened_is_not_taken_for_damaged():
    def read():
        raise RuntimeError("lance error: LanceError(IO): Too many open files (os error 24)")

    with pytest.raises(RuntimeError):
        mending.unless_damaged(read)


def test_forgetting_erases_the_copies_that_were_set_aside(home, make_world):
    harm(newest(home, "_indices/*/*invert*"), "cut")
    harm(home.analytics, "cut")
    repair(home)
    world = make_world()
    assert files_holding(home.damaged, "Quillfeather") and "until something is forgotten" in said_in_status(
        world
    )
    assert "damaged" in world.post("/v1/forget", {"matching": "Quillfeather"})["note"]
    assert files_holding(home.path, "Quillfeather", any_case=True) == []
    assert list(home.damaged.glob("*/analytics.duckdb")) and "until" not in said_in_status(world)


@pytest.mark.parametrize(
    ("finished", "pattern"),
    [
        (True, "_versions/*.manifest"),
        (False, "_versions/*.manifest"),
        (False, "_deletions/*"),
        (False, "data/*"),
    ],
)
def test_an_older_version_brings_back_nothing_forgotten(home, make_world, finished, pattern):
    world = make_world()
    if finished:
        world.post("/v1/forget", {"matching": "Odile"})
        world.engine.memories.delete([fact["id"] for fact in world.facts() if fact["text"] == LOCKER])
    else:
        with patch.object(world.engine.memories, "scrub", side_effect=OSError(28, "No space left on device")):
            assert world.http.post("/v1/forget", json={"matching": "Odile"}).is_error
    without_spares(home)
    harm(newest(home, pattern), "emptied")
    world.restart()
    world.settle()
    assert KAYAK not in texts(world) and files_holding(home.path, "Odile", any_case=True) == []


@every_harm
def test_a_damaged_ledger_is_named_and_repaired_and_what_was_forgotten_stays_so(home, make_world, how):
    world = make_world()
    world.post("/v1/forget", {"matching": "Odile owns a kayak"})
    world.close()
    content = harm(home.ledger, how)
    with pytest.raises(Damaged, match="engram repair"):
        export_directly(home, io.BytesIO())
    with patch("engram.hosts.doctor.HOSTS", {}):
        assert [check.fix for check in check_everything(home) if check.name == "Ledger"] == ["engram repair"]
    assert "ledger.sqlite was rebuilt" in repair(home)[0] and is_kept(home, content)
    assert find_damage(home) == {} and export_directly(home, io.BytesIO()).facts == 2
    world.restart()
    world.turn("old", KAYAK, at="2020-01-01T00:00:00Z")
    world.talk("new", "My sister Ines is allergic to walnuts.")
    assert "walnuts" in world.told("next") and not files_holding(home.store, "kayak")


def test_the_work_before_a_cut_in_the_ledger_is_saved(world):
    for number in range(60):
        world.turn(f"s{number}", f"Parcel {number} is here. " * 60)
    world.close()
    harm(world.home.ledger, "cut")
    repair(world.home)
    world.restart()
    assert 10 < world.engine.ledger.work.waiting_by_hook()["capture"] < 60
    assert not world.run("capture").errors and world.status()["episodes"] > 20


def test_a_ledger_that_is_cut_while_the_service_runs_shows_in_status(home, make_world):
    world = make_world()
    world.engine.ledger.db.empty_wal()
    world.status()
    harm(home.ledger, "cut")
    Chores(world.engine)._try(watch_stores)
    assert "ledger.sqlite in the home is damaged" in world.http.get("/v1/status").text


@pytest.mark.parametrize("how", [*HARMS, None])
def test_a_damaged_log_of_the_ledger_is_not_dropped_in_silence(world, tmp_path, make_world, how):
    world.turn("s", KAYAK)
    killed = Home(shutil.copytree(world.home.path, tmp_path / "home1"))
    content = how and harm(killed.path / "ledger.sqlite-wal", how)
    assert list(find_damage(killed)) == (["Ledger"] if how else [])
    after = make_world()
    assert ("ledger.sqlite-wal" in said_in_status(after) and is_kept(killed, content)) == bool(how)
    after.restart()
    assert len(notices(killed)) == bool(how)


@every_harm
def test_damaged_analytics_start_afresh(home, make_world, how):
    content = harm(home.analytics, how)
    assert list(find_damage(home)) == ["Analytics"]
    world = make_world()
    assert "analytics start afresh" in said_in_status(world) and is_kept(home, content)
    append_analytics(world.engine)
    harm(home.analytics, "overwritten")
    world.remember("I play the oboe.")
    chores = Chores(world.engine)
    turns = (append_analytics, watch_stores, append_analytics)
    assert [chores._try(chore) for chore in turns] == [False, True, True] and len(notices(home)) == 2


@pytest.mark.parametrize("how", [*HARMS, None])
def test_a_damaged_prefect_database_is_set_aside(tmp_path, how):
    home = Home(tmp_path)
    home.prefect.mkdir()
    with closing(sqlite3.connect(home.prefect_database)) as database:
        database.executescript("CREATE TABLE runs (id); INSERT INTO runs VALUES (zeroblob(50000))")
    content = how and harm(home.prefect_database, how)
    prepare_database(home)
    assert home.prefect_database.exists() != bool(how)
    assert ("No memory is lost" in " ".join(notices(home)) and is_kept(home, content)) == bool(how)


@every_harm
def test_damaged_small_files_are_written_anew(home, make_world, how):
    keys = Keys.of(home)
    publish(home, details := json.dumps({"url": "http://127.0.0.1:1"}))
    spool.spool_event(home, {"id": "e", "type": "session_end", "session": {"id": "s"}})
    for path in (*home.path.glob("*.json"), home.store / "VERSION", *spool.waiting(home)):
        harm(path, how)
    publish(home, details)
    world = make_world()
    assert home.service_file.read_text() == details and Keys.of(home) == Keys.of(home) != keys
    assert len(texts(world)) == 3 and "new token" in said_in_status(world)
    take_up_spool(world.engine)
    assert len(list(spool.rejected_folder(home).iterdir())) == 1


@pytest.mark.slow
def test_a_table_with_every_kind_of_index_is_sound_and_is_rebuilt_with_them(home, make_world):
    world = make_world()
    memories, fact = world.engine.memories, world.engine.memories.select(None)[0]
    copies = [fact.model_copy(update={"id": f"copy{number}", "tags": ["many"]}) for number in range(2_100)]
    vectors = np.random.default_rng(1).random((len(copies), memories.dimension), dtype=np.float32)
    memories.put(copies, dict(zip((copy.id for copy in copies), vectors, strict=True)))
    memories.compact()
    indexes = index_sizes(memories._table).keys()
    world.post("/stores/check")
    assert "vector" in indexes and notices(home) == []
    harm(newest(home, "_indices/*/*.idx"), "cut")
    world.post("/stores/check")
    assert "2,103 of 2,103" in said_in_status(world) and index_sizes(memories._table).keys() == indexes
    harm(newest(home, "data/*"), "cut")
    world.post("/stores/check")
    assert "0 of 2,103" in said_in_status(world)

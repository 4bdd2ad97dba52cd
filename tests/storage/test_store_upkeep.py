from datetime import UTC, datetime

import numpy as np
import pytest

from engram.domain.record import Record
from engram.recall.search import search
from engram.storage.access import Viewer
from engram.storage.lance import indexes, table, where
from engram.storage.lance.database import open_store
from tests.support.driver import files_holding

NOW = datetime(2026, 3, 18, tzinfo=UTC)
VECTORS = np.random.default_rng(1).normal(size=(400, 384)).astype(np.float32)


def memories_in(folder):
    folder.mkdir()
    return open_store(folder)[0]


def put(memories, numbers, text="Locker {0} holds key k{0}x", scope="user:owner", **fields):
    common = {"kind": "fact", "agent": "main", "origin": "user", "said_at": NOW, "source_kind": "api"}
    records = [Record(id=str(n), text=text.format(n), scope=scope, **common, **fields) for n in numbers]
    memories.put(records, {record.id: VECTORS[int(record.id)] for record in records})


def by_keyword(memories, query):
    return [hit.record.id for hit in search(memories, query, where.CURRENT, 5, NOW, lambda _: None)]


def files(folder):
    return {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["scanned", "indexed"])
def memories(request, tmp_path, monkeypatch):
    if request.param == "indexed":
        monkeypatch.setattr(indexes, "INDEXED_FROM_ROWS", 300)
        monkeypatch.setattr(indexes, "_ROWS_PER_PARTITION", 10)
    memories = memories_in(tmp_path / "store")
    put(memories, range(300))
    memories.compact()
    assert ("vector" in indexes.index_sizes(memories._table)) == (request.param == "indexed")
    return memories


@pytest.mark.parametrize("memories", ["indexed"], indirect=True)
def test_the_filter_of_a_recall_reads_indexes_and_no_rows(memories):
    query = memories._table.search(np.ones(memories.dimension), vector_column_name="vector")
    plan = query.where(where.all_of(Viewer().visible(), where.FINDABLE)).explain_plan()
    assert "ScalarIndexQuery" in plan
    assert "refine_filter=status" not in plan


def test_single_writes_end_near_a_bulk_load_and_recalls_write_nothing(tmp_path):
    single, bulk = memories_in(tmp_path / "single"), memories_in(tmp_path / "bulk")
    put(bulk, range(100))
    bulk.compact()
    for number in range(100):
        put(single, [number])
        if number % 25 == 24:
            single.compact()
    before = files(tmp_path / "single")
    assert sum(before.values()) < 1.3 * sum(files(tmp_path / "bulk").values())
    assert [by_keyword(single, f"k{number}x")[0] for number in range(0, 100, 5)] == list(
        map(str, range(0, 100, 5))
    )
    assert files(tmp_path / "single") == before


def test_scrub_leaves_deleted_and_replaced_text_in_no_file(memories, tmp_path):
    put(memories, [300], "I live at Quincelane", tags=["quincetag"])
    put(memories, [301], "The code is Zanzibarx")
    memories.compact()
    put(memories, [302], "Never merged: Marzipanq")
    secrets = ["Quincelane", "quincelan", "quincetag", "Zanzibarx", "zanzibarx", "Marzipanq", "marzipanq"]
    assert all(files_holding(tmp_path, secret) for secret in ("Quincelane", "Zanzibarx", "Marzipanq"))
    memories.delete(["300", "302"])
    put(memories, [301], "The code has changed")
    memories.scrub()
    assert {secret: found for secret in secrets if (found := files_holding(tmp_path, secret))} == {}
    assert (memories.count(), by_keyword(memories, "changed")) == (301, ["301"])
    assert len(memories._table.list_versions()) == 1


def test_new_rows_and_a_small_scope_are_found_before_and_after_merging(memories):
    put(memories, range(300, 305), "Ana's note n{0}y", scope="user:ana")
    for _ in range(2):
        assert by_keyword(memories, "n303y") == ["303"]
        # Far from all of hers, so that the nearest partitions of an index hold none of them.
        hers = memories.near(VECTORS[7], where.equals(scope="user:ana"), 10)
        assert sorted(row.id for row in hers.digests) == list(map(str, range(300, 305)))
        assert memories.near(VECTORS[7], where.CURRENT, 1).digests[0].id == "7"
        memories.compact()


def test_the_indexes_of_past_versions_do_not_pile_up_in_memory(memories, monkeypatch):
    monkeypatch.setattr(table, "_STALE_BYTES", 0)
    cached = []
    for number in range(300, 320):
        put(memories, [number])
        memories.compact()
        assert by_keyword(memories, f"k{number}x")[0] == str(number)
        cached.append(memories._caches.size_bytes)
    assert cached != sorted(cached) and memories.count() == 320

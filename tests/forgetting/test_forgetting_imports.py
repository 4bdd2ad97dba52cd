from datetime import UTC, datetime

import pytest

from tests.support.driver import files_holding
from tests.support.importing import ingest


def addresses(world):
    return sorted(fact["source"]["url"] for fact in world.facts(source="bookmark"))


def test_forgetting_a_bookmark_spares_others_with_its_title(world, tmp_path):
    rows = (
        "title,url\nSign in,https://a.example/\nSign in,https://b.example/\nSign in now,https://c.example/\n"
    )
    ingest(world, tmp_path / "saved.csv", rows)
    (first,) = (fact for fact in world.facts() if fact["source"]["url"] == "https://a.example/")
    assert world.post("/v1/forget", {"ids": [first["id"]]})["facts"] == 1
    ingest(world, tmp_path / "later.csv", rows + "Sign in,https://d.example/\nBank,https://a.example/\n")
    assert addresses(world) == [f"https://{name}.example/" for name in "bcd"]


def test_a_file_that_holds_the_text_is_named_in_any_encoding_that_was_read(make_world, tmp_path):
    notes = tmp_path / "agent" / "MEMORY.md"
    notes.parent.mkdir()
    notes.write_bytes("- The dentist is Dr Müllerbach\n".encode("cp1252"))
    world = make_world(agents={"main": {"workspace": str(notes.parent)}})
    world.run("sync-workspace", triggered=False)
    world.settle()
    assert world.post("/v1/forget", {"matching": "Müllerbach"})["files"] == [str(notes)]


def test_an_import_is_told_that_forgotten_text_was_left_out(world, tmp_path):
    ingest(world, tmp_path / "old.txt", "https://a.example/")
    world.post("/v1/forget", {"all": True})
    since = datetime.now(UTC).isoformat()
    records = [ingest(world, tmp_path / "old.txt"), ingest(world, tmp_path / "new.txt", "https://b.example/")]
    progress = world.post("/imports/progress", {"ticket": "t", "records": records, "since": since})
    assert (progress["withheld"], list(progress["added"])) == (records[:1], records[1:])


@pytest.mark.parametrize("undone", ["first", "second"])
def test_undoing_one_of_two_exports_that_share_an_address_takes_only_its_notes_and_tags(
    world, tmp_path, undone
):
    rows = {
        "first": ',https://tide.example/,Springs are marked,"sea,tables"',
        "second": 'Tide tables,https://tide.example/,Ask Quillon for a login,"sea,kayaking"',
    }
    header = "title,url,note,tags\n"
    records = {name: ingest(world, tmp_path / f"{name}.csv", header + row) for name, row in rows.items()}
    assert world.post("/v1/forget", {"record": records.pop(undone)})["facts"] == 1
    [left], [other] = world.facts(), records.values()
    assert (left["text"], left["tags"], left["source"]["record"]) == {
        "first": ("Bookmark: Tide tables\nAsk Quillon for a login", ["sea", "kayaking"], other),
        "second": ("Bookmark: https://tide.example/\nSprings are marked", ["sea", "tables"], other),
    }[undone]
    assert ("kayaking" in left["entities"]) == (undone == "first")
    assert not files_holding(world.home.path, "Springs" if undone == "first" else "Quillon")
    world.post("/v1/forget", {"record": other})
    assert world.facts() == []

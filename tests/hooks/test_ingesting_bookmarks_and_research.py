import pytest

from engram.base import limits
from engram.sources.bookmarks import Bookmark
from tests.support.driver import files_holding
from tests.support.importing import ingest, send_file, texts, writes
from tests.support.web import article, serve_site

TIDES = "https://tides.example/chart?port=7&region=north"
CSV = f"title,url,time_added,tags\nTide tables,{TIDES},1742458500,sea|boats\n"
SOURCE = "https://pumps.example/study"
CLAIMS = ["Heat pumps cut bills by a third", "Heat pumps work in deep frost"]
PAGE = article(
    "Sourdough starters",
    "A sourdough starter needs feeding twice a day when the kitchen is warmer than twenty degrees.",
    "Rye flour makes a sourdough starter rise faster than white flour does, because it has more enzymes.",
)


def report(*claims):
    return "# Heat pumps\n\n" + "\n\n".join(f"{claim} ([Ng, 2025]({SOURCE}))." for claim in claims)


def test_a_bookmark_keeps_its_address_date_and_topics_and_is_stored_once(world, tmp_path):
    record = ingest(world, tmp_path / "pocket", CSV)
    (fact,) = world.facts(record=record)
    assert (fact["source"]["kind"], fact["source"]["url"], fact["origin"]) == ("bookmark", TIDES, "external")
    assert fact["said_at"].startswith("2025-03-20T08:15") and {"sea", "boats"} <= set(fact["entities"])
    assert world.recall("tides")[0]["id"] == fact["id"]
    ingest(world, tmp_path / "copy", CSV)  # This only notes that two imports hold it.
    assert [(each["id"], each["text"]) for each in world.facts()] == [(fact["id"], fact["text"])]
    before = writes(world)
    ingest(world, tmp_path / "copy", CSV)
    assert writes(world) == before


def test_events_bring_bookmarks_and_reports_into_their_sessions_scope_without_secrets(world):
    secret = "ghp_" + "a1B2" * 9
    session = {"id": "s", "user": "ana"}
    items = [
        {"url": f"https://{host}.com/ana/status/20", "text": f"Use {secret}"} for host in ("x", "twitter")
    ]
    world.send("bookmarks", session, items=items)
    world.send("research_complete", session, text=report(f"Heat pumps log in with {secret}", CLAIMS[0]))
    assert files_holding(world.home.path, secret) == []
    world.settle()
    assert len(world.facts(user="ana", source="bookmark")) == 1
    claims = world.facts(user="ana", source="research")
    assert [claim["source"]["url"] for claim in claims] == [SOURCE, SOURCE]
    assert len({claim["source"]["record"] for claim in claims}) == 1
    assert world.facts() == []


def test_a_reports_new_version_retires_the_claims_that_it_dropped(world, tmp_path):
    path = tmp_path / "report.md"
    ingest(world, path, report(*CLAIMS))
    ingest(world, path, report(CLAIMS[1]))
    assert texts(world) == [f"{CLAIMS[1]}."]
    ingest(world, path, report(*CLAIMS))
    assert texts(world) == [f"{claim}." for claim in CLAIMS]


def test_pages_are_read_only_when_asked_and_once_and_a_dead_link_keeps_its_title(make_world, tmp_path):
    world, path = make_world(ingest={"allow_private": True}), tmp_path / "links.txt"
    with serve_site() as site:
        site.pages["/bread"] = PAGE
        ingest(world, path, f"{site.url('/bread')}\n{site.url('/gone')} Old recipes\n")
        assert site.paths == []
        ingest(world, path, fetch=True)
        ingest(world, path, fetch=True)
    assert sorted(site.paths) == ["/bread", "/gone"]
    assert {"Bookmark: Old recipes", "Bookmark: Sourdough starters"} <= set(texts(world))
    insight = next(fact for fact in world.facts() if "Rye flour" in fact["text"])
    assert insight["source"]["url"] == site.url("/bread")


def test_a_model_is_asked_only_when_the_import_allows_it(make_world, model, tmp_path):
    world = make_world(llm=model.settings(), ingest={"allow_private": True})
    with serve_site() as site:
        site.pages["/a"] = site.pages["/b"] = PAGE
        ingest(world, tmp_path / "a.txt", site.url("/a"), fetch=True)
        ingest(world, tmp_path / "a.md", report(CLAIMS[0]))
        assert model.requests == []
        for _ in range(2):
            ingest(world, tmp_path / "b.txt", site.url("/b"), fetch=True, use_model=True)
            ingest(world, tmp_path / "b.md", report(CLAIMS[1]), use_model=True)
    assert [request.prompt for request in model.requests] == ["insights", "reword"]


@pytest.mark.parametrize(
    ("settings", "options", "step"),
    [
        ({"hooks": {"disabled": ["ingest-bookmarks"]}}, {}, "hooks enable"),
        ({}, {"use_model": True}, "llm.model"),
    ],
)
def test_an_import_that_could_not_be_done_is_refused(make_world, tmp_path, settings, options, step):
    with pytest.raises(AssertionError, match=step):
        send_file(make_world(**settings), tmp_path / "pocket", CSV, **options)


def test_an_import_goes_on_after_a_restart_and_lets_a_live_event_go_first(world, tmp_path):
    send_file(world, tmp_path / "links", "".join(f"https://a.example/{n}\n" for n in range(2_100)))
    world.run("ingest-bookmarks")
    world.restart()
    world.send("bookmarks", "s", items=[{"url": TIDES}])
    assert world.run("ingest-bookmarks").counts["facts"] == 1
    world.settle(held=["enrich"])
    assert world.status()["facts"] == 2_101


def scan(world, hook="ingest-bookmarks"):
    run = world.run(hook, triggered=False)
    world.settle()
    return run


def test_a_bad_dropped_file_shows_in_status_until_it_is_removed_and_the_rest_goes_in(world, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 300_000)
    folder = world.home.drop / "bookmarks"
    bad = {"a.pdf": "%PDF-1.7", "b.txt": "https://a.example/\n" * 20_000, "c.json": '{"roots": {'}
    for name, text in {**bad, "d.csv": CSV + "No address,,1,\n", ".DS_Store": "x"}.items():
        (folder / name).write_text(text)
    scan(world)
    world.restart()
    scan(world)
    assert texts(world) == ["Bookmark: Tide tables"]
    problems = "\n".join(world.status()["problems"])
    assert all(cause in problems for cause in ("a PDF", "over the limit", "JSON is broken", "Line 3"))
    assert "DS_Store" not in problems
    for name in bad:
        (folder / name).unlink()
    (folder / "d.csv").write_text(CSV)
    scan(world)
    assert str(folder) not in str(world.status()["problems"])


def test_a_scan_reads_only_what_changed_and_sends_it_to_the_hook_that_fits(make_world, tmp_path):
    watched = tmp_path / "watched"
    (watched / "deep").mkdir(parents=True)
    (watched / "deep" / "pocket.csv").write_text(CSV)
    (watched / "photo.jpg").write_bytes(bytes(range(256)))
    world = make_world(ingest={"paths": [str(watched)]})
    (world.home.drop / "research" / "note.txt").write_text("Heat pumps last about twenty years.")
    scan(world, "ingest-research")
    assert texts(world) == ["Bookmark: Tide tables", "Heat pumps last about twenty years."]
    assert "photo" not in str(world.status()["problems"])
    work = world.status()["work"]
    scan(world, "ingest-research")
    scan(world)
    assert world.status()["work"] == work


def test_forgetting_a_record_undoes_the_import(world, tmp_path):
    record = ingest(world, tmp_path / "pocket.csv", CSV)
    forgotten = world.post("/v1/forget", {"record": record})
    assert (forgotten["facts"], world.facts()) == (1, [])


def test_another_spelling_of_an_address_adds_to_the_stored_bookmark(world, tmp_path):
    ingest(world, tmp_path / "one", "title,url,tags\nTides,https://tide.example.org,sea\n")
    ingest(world, tmp_path / "two", "title,url,tags\nTides,https://Tide.example.org/?utm_source=a,boats\n")
    assert [fact["tags"] for fact in world.facts()] == [["sea", "boats"]]


def test_bookmarks_whose_ids_come_from_the_exact_address_stay_stored_once_or_forgotten(
    world, tmp_path, monkeypatch
):
    rows = "title,url\nTides,https://tide.example.org\nWinds,https://wind.example.org/map/\n"
    with monkeypatch.context() as release:
        release.setattr(Bookmark, "key", property(lambda bookmark: bookmark.url))
        ingest(world, tmp_path / "one", rows)
    ids = {fact["text"]: fact["id"] for fact in world.facts()}
    world.post("/v1/forget", {"ids": [ids["Bookmark: Winds"]]})
    ingest(world, tmp_path / "two", rows.replace(".org\n", ".org/\n").replace("Winds", "Gales"))
    assert [fact["id"] for fact in world.facts()] == [ids["Bookmark: Tides"]]

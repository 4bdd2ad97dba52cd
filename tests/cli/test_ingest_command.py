"""`engram ingest` and the schedule, against the real service."""

import json

import pytest

from tests.support.chats import chatgpt
from tests.support.driver import files_holding, unique, wait_until
from tests.support.service import run_engram

REPORT = "# Heat pumps\n\nHeat pumps cut bills by a third ([Ng, 2025](https://pumps.example/study)).\n"


@pytest.fixture
def folder(tmp_path):
    files = {
        "links": "https://tides.example/ Tide tables\n",
        "report.md": REPORT,
        "export.json": json.dumps([chatgpt("c1", "My sister Ines is allergic to walnuts.", "Noted.")]),
        "agent/MEMORY.md": "- The hive is painted blue\n",
        "photo.png": "\x89PNG" + "\0\1\2" * 50,
    }
    (tmp_path / "files" / "agent").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "files" / name).write_text(text)
    return tmp_path / "files"


def test_a_dry_run_says_what_it_detected_and_needs_no_service(folder, tmp_path):
    done = run_engram(tmp_path / "home", "ingest", folder, "--dry-run", "--json")
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert [(file["kind"], file["found"]) for file in answer["files"]] == [
        ("transcripts", {"conversations": 1, "messages": 2}),
        ("bookmarks", {"bookmarks": 1}),
        (None, {}),
        ("research", {"claims": 1}),
        ("workspace", {"files": 1, "lines": 1}),
    ]
    assert answer["model_tokens"] > 0 and not (tmp_path / "home").exists()


def test_it_returns_when_all_is_stored_past_a_bad_file_and_a_second_time_adds_nothing(service, folder):
    user = unique("importer")
    first = service.cli("ingest", folder / "missing", folder, "--user", user)
    assert first.returncode == 1 and "missing: It cannot be read" in first.stderr
    kinds = sorted(fact["source"]["kind"] for fact in service.facts(user=user))
    assert kinds == ["bookmark", "conversation", "research", "workspace"]
    assert "Added 1 fact, 2 episodes." in first.stdout
    second = service.cli("ingest", folder, "--user", user)
    assert (second.returncode, second.stdout.count("Added nothing")) == (0, 4)
    assert (
        files_holding(service.home.prefect, "walnuts")
        == files_holding(service.home.prefect, "report.md")
        == []
    )


def test_a_model_is_not_used_before_its_estimate_is_confirmed(service, folder):
    user = unique("importer")
    done = service.cli("ingest", folder / "report.md", "--user", user, "--use-model", input="")
    assert done.returncode == 1 and "tokens" in done.stderr and "--yes" in done.stderr
    assert service.facts(user=user) == []


@pytest.mark.slow
def test_a_dropped_file_is_picked_up_by_a_scheduled_run(make_service):
    service = make_service(
        ingest={"every_minutes": 0.1}, hooks={"disabled": ["ingest-research", "sync-workspace"]}
    )
    (service.home.drop / "bookmarks" / "links.txt").write_text("https://tides.example/ Tide tables\n")
    (fact,) = wait_until(lambda: service.facts(source="bookmark"), 300)
    assert fact["source"]["url"] == "https://tides.example/"
    assert service.runs("ingest-bookmarks")[-1]["auto_scheduled"]

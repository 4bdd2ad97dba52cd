import pytest

from engram.hooks.sync_workspace import notice_changes
from tests.support.importing import texts, writes

DUMP = """# Session: 2026-01-05 09:00:00 UTC

- **Session Key**: agent:main:main
- **Source**: telegram

user: Conversation info (untrusted metadata):
```json
{"sender_id": "7"}
```

My sister Ines is allergic to walnuts.
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "workspace" / "memory").mkdir(parents=True)
    return tmp_path / "workspace"


@pytest.fixture
def world(make_world, root):
    return make_world(agents={"main": {"workspace": str(root)}})


def sync(world, path=None, text=None):
    if path and text is None:
        path.unlink()
    elif path:
        path.write_text(text)
    notice_changes(world.engine)
    world.settle()


def test_what_is_written_to_user_md_is_in_the_next_sessions_profile(world, root):
    (root / "IDENTITY.md").write_text("- **Name:** Pip\n")
    (root / "USER.md").write_text("- **Name:** Odile Marsh\n- **What to call them:** Odie\n")
    world.talk("first", "Hello")
    profile = world.facts(type="profile", status="active")
    assert sorted(fact["text"] for fact in profile) == ["Name: Odile Marsh", "What to call them: Odie"]
    assert {fact["origin"] for fact in profile} == {"user"}
    sync(world, root / "USER.md", "- **Name:** Odile Marsh\n- **What to call them:** Dilly\n")
    stable = world.context("second")["stable"]
    assert ("Odile Marsh" in stable, "Dilly" in stable, "Odie" in stable) == (True, True, False)


def test_a_name_given_later_in_a_chat_outlasts_other_edits_of_the_file(world, root):
    sync(world, root / "USER.md", "- **Name:** Odile\n")
    world.talk("s", "Call me Sam.")
    sync(world, root / "USER.md", "- **Name:** Odile\n- **City:** Tartu\n")
    profile = " ".join(texts(world, type="profile"))
    assert ("Sam" in profile, "Tartu" in profile, "Odile" in profile) == (True, True, False)


def test_edited_cleared_and_deleted_lines_stop_being_recalled_and_can_come_back(world, root):
    path = root / "MEMORY.md"
    sync(world, path, "- The hive is painted blue\n- The shed key hangs by the door\n")
    sync(world, path, "- The hive is painted green\n- The shed key hangs by the door\n")
    assert texts(world) == ["The hive is painted green", "The shed key hangs by the door"]
    sync(world, path, "")
    assert world.recall("hive shed key") == []
    sync(world, path, "- The hive is painted blue\n")
    assert texts(world) == ["The hive is painted blue"]
    sync(world, path)
    assert texts(world) == []


def test_unchanged_files_start_no_work_and_a_touched_one_writes_nothing(world, root):
    sync(world, root / "memory" / "2026-01-05.md", "- Harvested nine kilos of honey\n")
    work, before = world.status()["work"], writes(world)
    sync(world)
    world.run("sync-workspace", triggered=False)
    assert world.status()["work"] == work
    sync(world, root / "memory" / "2026-01-05.md", "- Harvested nine kilos of honey\n")
    assert writes(world) == before


def test_an_unreadable_file_or_workspace_keeps_its_facts_and_shows_in_status(world, root):
    sync(world, root / "MEMORY.md", "- The hive is painted blue\n")
    sync(world, root / "MEMORY.md", "%PDF-1.7")
    assert "MEMORY.md: This is a PDF" in str(world.status()["problems"])
    root.rename(root.with_name("unplugged"))
    sync(world)
    assert f"{root}: It cannot be read" in str(world.status()["problems"])
    assert texts(world) == ["The hive is painted blue"]


def test_notes_are_their_agents_and_never_the_profile(world, root):
    sync(world, root / "MEMORY.md", "- Name: Harbour project\n")
    assert [(fact["type"], fact["origin"]) for fact in world.facts()] == [("observation", "agent")]
    assert world.recall("Harbour", {"id": "s", "agent": "other"}) == []


def test_a_session_dump_is_a_chat_that_follows_its_file(world, root):
    def recalled():
        return [
            found["kind"] for kind in ("episode", "fact") for found in world.recall("walnuts", kinds=[kind])
        ]

    path = root / "memory" / "2026-01-05-walnuts.md"
    sync(world, path, DUMP)
    assert recalled() == ["episode", "fact"]
    moved = path.rename(path.with_name("2026-01-05-nuts.md"))
    sync(world)
    assert recalled() == ["episode", "fact"]
    sync(world, moved)
    assert recalled() == []
    sync(world, path, DUMP)
    assert recalled() == ["episode", "fact"]


def test_a_dump_of_somebody_who_is_known_not_to_be_the_owner_stays_theirs(make_world, root):
    world = make_world(agents={"main": {"workspace": str(root)}}, owner={"ids": ["telegram:1"]})
    sync(world, root / "memory" / "2026-01-05-walnuts.md", DUMP)
    assert world.recall("walnuts") == []
    assert world.recall("walnuts", {"id": "s", "user": "telegram:7"})


def test_a_foreign_log_is_taken_over_once_and_our_own_is_never_learned(world, root):
    foreign = "## 2026-01-05\n* 🔴 (14:30) User keeps bees\n<current-task>Order frames</current-task>\n"
    sync(world, root / "OBSERVATIONS.md", foreign)
    sync(world)
    ours = (root / "OBSERVATIONS.md").read_text()
    assert "User keeps bees" in ours and "Order frames" in ours and ours != foreign
    assert (root / "OBSERVATIONS.before-engram.md").read_text() == foreign
    assert [(fact["text"], fact["priority"], fact["status"]) for fact in world.facts()] == [
        ("User keeps bees", "high", "active")
    ]


def test_the_command_and_the_schedule_share_a_workspaces_facts(world, root):
    sync(world, root / "MEMORY.md", "- The hive is painted blue\n")
    queued = world.post("/imports/workspaces", {"options": {"ticket": "t"}, "root": str(root)})
    world.settle()
    assert [fact["source"]["record"] for fact in world.facts()] == list(queued["records"].values())

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.base.errors import BadInput
from engram.sources.detect import read_file
from engram.sources.workspace import read_workspace_file, workspace_files
from engram.sources.workspace.dumps import read_dump
from engram.sources.workspace.notes import read_notes
from engram.sources.workspace.observations import read_observations

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def notes(text, about="notes"):
    return [line.text for line in read_notes(text, about, None, UTC)]


def write(root, name, text, encoding="utf-8"):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(text.encode(encoding))


def test_nested_bullets_and_table_rows_keep_their_context():
    text = (
        "# MEMORY.md\n_Last updated: 2026-01-05_\n\n## 🐝 Apiary\n- **Hives:**\n  - Two Langstroth\n"
        "- ~~Sugar~~ Fondant in winter\n- [ ] Order frames\n\n| Hive | Queen |\n|---|---|\n| North | 2024 |\n"
    )
    assert notes(text) == [
        "Apiary > Hives: Two Langstroth",
        "Apiary: Fondant in winter",
        "Apiary: To do: Order frames",
        "Apiary: Hive: North; Queen: 2024",
    ]


def test_placeholders_comments_and_generated_blocks_are_not_facts():
    text = (
        "- **Name:**\n- **Pronouns:** _(optional)_\n- **City:** Tartu <!-- checked -->\n- Prefer ...\n\n"
        "<!-- openclaw:dreaming:light:start -->\n- Candidate: bees\n<!-- openclaw:dreaming:light:end -->\n"
    )
    assert notes(text, "user") == ["City: Tartu"]


def test_identity_is_worded_as_the_agents():
    assert notes("- **Name:**\n  Pip\n", "identity") == ["The agent's own identity: Name: Pip"]


def test_a_daily_note_is_dated_by_its_name_and_headings(tmp_path):
    write(tmp_path, "memory/2026-01-05-hives.md", "## 14:20 Inspection\n- No mites\n")
    (line,) = read_workspace_file(tmp_path, "memory/2026-01-05-hives.md", UTC).lines
    assert (line.text, line.at) == ("Inspection: No mites", datetime(2026, 1, 5, 14, 20, tzinfo=UTC))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_note_reads_the_same_however_it_was_saved(tmp_path, encoding):
    write(tmp_path, "MEMORY.md", "##\u00a0Café \r\n- Opens at nine \r\n", encoding)
    assert [line.text for line in read_workspace_file(tmp_path, "MEMORY.md", UTC).lines] == [
        "Café: Opens at nine"
    ]


DUMP = """# Session: 2026-01-05 09:00:00 UTC

- **Session Key**: agent:main:main
- **Source**: telegram

## Conversation Summary

user: A new session was started via /new or /reset.
assistant: Hello again!
user: Conversation info (untrusted metadata):
```json
{"sender_id": "7"}
```

[Mon 2026-01-05 10:30 GMT+2] The queen is marked green.
assistant: Noted.

## Queens
user: Read HEARTBEAT.md if it exists.
assistant: HEARTBEAT_OK
"""


def test_a_session_dump_is_a_conversation_without_its_wrappers():
    (conversation,) = read_dump(DUMP, UTC).conversations
    assert [said.text for said in conversation.messages] == [
        "The queen is marked green.",
        "Noted.\n\n## Queens",
    ]
    assert conversation.session.user == "telegram:7"
    assert conversation.messages[0].at == datetime(2026, 1, 5, 8, 30, tzinfo=UTC)


def test_a_session_dump_with_no_break_spaces_keeps_its_sender(tmp_path):
    write(tmp_path, "session.md", DUMP.replace("Conversation info", "Conversation\u00a0info"))
    assert read_file(tmp_path / "session.md", UTC).conversations == read_dump(DUMP, UTC).conversations


def test_a_foreign_log_gives_priorities_times_and_the_task():
    text = "## 2026-01-05\n* 🔴 (14:30) Keeps bees\n  - Green circle Is tired\n"
    text += "<current-task>Order frames</current-task>"
    log = read_observations(text, UTC)
    assert [(line.text, line.priority, line.at.hour) for line in log.lines] == [
        ("Keeps bees", "high", 14),
        ("Is tired", "low", 0),
    ]
    assert log.current_task == "Order frames"


def test_only_the_users_own_notes_are_followed(tmp_path):
    root = tmp_path / "workspace"
    for name in ("USER.md", "SOUL.md", "memory/old/a.md", "memory/state.json", "memory/dreaming/b.md"):
        write(root, name, "- Something")
    write(root, "OBSERVATIONS.md", "- 🔴 Keeps bees\n<!-- engram:generated -->\n")
    write(tmp_path, "outside.md", "- Private")
    (root / "MEMORY.md").symlink_to(tmp_path / "outside.md")
    assert workspace_files(root) == ["USER.md", "memory/old/a.md"]
    with pytest.raises(BadInput, match="leads out of the workspace"):
        read_workspace_file(root, "MEMORY.md", UTC)


def test_a_copy_of_a_generated_file_is_not_learned(tmp_path):
    write(tmp_path, "memory/copy.md", "- Keeps bees\n\n<!-- engram:generated -->\n")
    assert read_workspace_file(tmp_path, "memory/copy.md", UTC).lines == []


words = st.text("abcé猫", min_size=1, max_size=6).map("w{}".format)


@seeded
@given(st.lists(st.tuples(st.integers(0, 3), words), min_size=1, max_size=10))
def test_each_bullet_names_all_its_parents(bullets):
    path, text, expected = [], "", []
    for depth, word in bullets:
        path = [*path[:depth], word]
        text += "  " * (len(path) - 1) + f"- {word}\n"
        parents = " > ".join(dict.fromkeys(path[:-1]))
        expected.append(f"{parents}: {word}" if parents else word)
    assert notes(text) == list(dict.fromkeys(expected))


PIECES = [
    *DUMP.splitlines(),
    "-",
    "|a|b|",
    "|-|-|",
    "```",
    ">",
    "**",
    "_(",
    ")_",
    "<!--",
    "-->",
    "~~",
    "🔴",
    "(99:99)",
    "2026-13-45",
    "1.",
    "[x]",
    "#",
    "\n",
    "  ",
]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["\n", " ", ""]))
def test_any_markdown_gives_only_lines_with_words(pieces, joint):
    text = DUMP[:70] + joint.join(pieces)
    lines = [
        *read_notes(text, "notes", datetime(2026, 1, 5, tzinfo=UTC).date(), UTC),
        *read_observations(text, UTC).lines,
    ]
    said = [each for conversation in read_dump(text, UTC).conversations for each in conversation.messages]
    assert all(each.text.strip() for each in [*lines, *said])


@pytest.mark.parametrize(
    ("written", "facts"),
    [
        ("Servers\n=======\n\nProd\n----\n- Runs Debian", ["Servers > Prod: Runs Debian"]),
        ("It runs Debian.\n----\n", ["It runs Debian."]),
        (r"- Notes are in **C:\me\_old\*.md**", [r"Notes are in C:\me\_old\*.md"]),
        ("- Keep __init__.py empty in src/**/*.py; 2*3*4", ["Keep __init__.py empty in src/**/*.py; 2*3*4"]),
        ("- Write `<!-- x -->` or `<br>` <!-- y -->", ["Write `<!-- x -->` or `<br>`"]),
        ("<details>\nLeft Heroku<br>in May\n</details>", ["Left Heroku in May"]),
        ("- **Timezone:** (not sure yet)\n- **Notes:** [to be filled in]", []),
    ],
)
def test_markup_goes_and_what_only_looks_like_it_stays(written, facts):
    assert [line.text for line in read_notes(written, "notes", None, UTC)] == facts

"""The data exports of Claude.ai and ChatGPT, and files that cannot be read at all."""

import json
import zipfile
from datetime import UTC, datetime

import pytest

from engram.sources.survey import survey
from tests.support.chats import WHEN, chatgpt

ROOT = "00000000-0000-4000-8000-000000000000"
LATER = datetime(2026, 5, 4, 12, tzinfo=UTC)


def message(uuid, sender, text, **fields):
    content = [{"type": "text", "text": text}]
    at = WHEN.isoformat()
    return {"uuid": uuid, "sender": sender, "text": text, "content": content, "created_at": at, **fields}


def claude_ai(*messages, **fields):
    return {"uuid": "c1", "name": "Bees", "created_at": WHEN.isoformat(), "chat_messages": messages, **fields}


def read(tmp_path, content, zipped=False):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    path = tmp_path / "export"
    if zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("users.json", "[]")
            archive.writestr("data/conversations.json", text)
    else:
        path.write_text(text)
    (entry,) = survey([path], None, UTC)
    return entry


def messages(entry):
    return [each for conversation in entry.found.conversations for each in conversation.messages]


@pytest.mark.parametrize("zipped", [False, True])
def test_a_claude_ai_export_gives_what_was_said(tmp_path, zipped):
    thinking = {"type": "thinking", "thinking": "Hmm."}
    chat = claude_ai(
        message("1", "human", "I keep bees.", attachments=[{"extracted_content": "I am a leaflet."}]),
        message("2", "assistant", "Hmm. Noted.", content=[thinking, {"type": "text", "text": "Noted."}]),
        message("3", "human", "Twelve hives.", content=[]),
        message("4", "assistant", "This block is not supported.", content=[{"type": "tool_use"}]),
    )
    entry = read(tmp_path, [claude_ai(uuid="empty"), chat], zipped)
    assert (entry.format, entry.problems, entry.error) == ("claude_ai", [], None)
    assert [(each.role, each.text, each.at) for each in messages(entry)] == [
        ("user", "I keep bees.", WHEN),
        ("assistant", "Noted.", WHEN),
        ("user", "Twelve hives.", WHEN),
    ]


@pytest.mark.parametrize(("leaf", "kept"), [(None, ["I keep bees.", "Lovely."]), ("1", ["I keep wasps."])])
def test_edited_and_retried_messages_of_claude_ai_are_left_out(tmp_path, leaf, kept):
    chat = claude_ai(
        message("1", "human", "I keep wasps.", parent_message_uuid=ROOT),
        message("2", "human", "I keep bees.", parent_message_uuid=ROOT),
        message("3", "assistant", "Fine.", parent_message_uuid="2"),
        message("4", "assistant", "Lovely.", parent_message_uuid="2"),
        current_leaf_message_uuid=leaf,
    )
    assert [each.text for each in messages(read(tmp_path, [chat]))] == kept


def test_a_damaged_message_of_claude_ai_is_reported_and_the_rest_is_read(tmp_path):
    chat = claude_ai(message("1", "robot", "Beep."), 7, message("3", "human", "I keep bees."))
    entry = read(tmp_path, [chat, claude_ai(chat_messages=None)])
    assert (len(messages(entry)), len(entry.problems), entry.error) == (1, 3, None)


@pytest.mark.parametrize(
    ("content", "zipped"),
    [
        ([{"title": "Another program's chat", "turns": []}], True),
        ('[{"mapping": ', True),
        ([{"mapping": None}], False),
        ([claude_ai(message("1", "robot", "Beep."))], False),
        ([{"role": "robot", "content": "Beep."}], False),
        ("url,title,time_added\nftp://a.example/,A,\n", False),
    ],
)
def test_a_file_of_which_nothing_could_be_read_is_an_error(tmp_path, content, zipped):
    entry = read(tmp_path, content, zipped)
    assert entry.error and entry.problems and not entry.skipped


def test_a_workspace_of_which_nothing_could_be_read_is_an_error(tmp_path):
    (tmp_path / "MEMORY.md").write_bytes(b"%PDF-1.7\n")
    (entry,) = survey([tmp_path], None, UTC)
    assert entry.error and "PDF" in entry.problems[0]


def undated_chatgpt(**fields):
    chat = chatgpt("c", "I keep bees.")
    chat["mapping"]["m0"]["message"]["create_time"] = None
    return chat | fields


@pytest.mark.parametrize(
    ("chat", "at"),
    [
        (undated_chatgpt(update_time=LATER.timestamp()), LATER),
        (undated_chatgpt(create_time=0, update_time=LATER.timestamp()), LATER),
        (undated_chatgpt(create_time=WHEN.timestamp(), update_time=LATER.timestamp()), WHEN),
        (
            claude_ai(message("1", "human", "Hi", created_at=None), created_at="", updated_at=str(LATER)),
            LATER,
        ),
        ({"created_at": str(LATER), "messages": [{"role": "user", "content": "Hi"}]}, LATER),
        ({"role": "user", "content": "Hi", "createdAt": str(LATER)}, LATER),
    ],
)
def test_a_message_without_a_time_takes_any_that_its_conversation_has(tmp_path, chat, at):
    assert [each.at for each in messages(read(tmp_path, [chat]))] == [at]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"url": "https://a.example/", "updated_at": str(LATER)}]),
        f'<DL><DT><A HREF="https://a.example/" LAST_MODIFIED="{LATER.timestamp():.0f}">A</A>',
    ],
)
def test_a_bookmark_with_only_a_date_of_change_is_dated_by_it(tmp_path, text):
    assert [each.at for each in read(tmp_path, text).found.bookmarks] == [LATER]


@pytest.mark.parametrize("comment", ["// exported", "/* exported\n   today */", "# exported", "// a\n\n// b"])
@pytest.mark.parametrize(
    "chat", [[{"role": "user", "content": "I keep bees."}], [chatgpt("c", "Hi")], claude_ai(), {"any": 1}]
)
def test_json_under_a_comment_is_reported_as_broken_at_line_1(tmp_path, comment, chat):
    error = read(tmp_path, f"{comment}\n{json.dumps(chat, indent=1)}").error
    assert error.startswith("The JSON is broken at line 1,")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[{'role': 'user', 'content': 'Hi'}]", "broken at line 1"),
        ('{"name": "shop"}', "JSON in no known format"),
    ],
)
def test_other_json_is_skipped_in_a_folder_and_never_offered_as_research(tmp_path, text, cause):
    (tmp_path / "package.json").write_text(text)
    (entry,) = survey([tmp_path], None, UTC)
    assert entry.skipped and cause in entry.error and "--as research" not in entry.error

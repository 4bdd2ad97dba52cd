import json
import sqlite3
import zipfile
from contextlib import closing, suppress
from datetime import UTC

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.base import limits
from engram.base.errors import BadInput
from engram.domain.project import project_name
from engram.sources.detect import read_file
from engram.sources.transcripts import read_transcripts
from engram.sources.transcripts.rows import spoken
from engram.sources.transcripts.senders import SessionInfo, sender_of
from tests.support.chats import WHEN, chatgpt, claude_line, json_lines, openclaw_events

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def read(rows):
    return read_transcripts(json_lines(rows), UTC)


def texts(found):
    return [said.text for conversation in found.conversations for said in conversation.messages]


def test_claude_code_keeps_only_what_the_person_and_the_assistant_said():
    tool_result = [{"type": "tool_result", "tool_use_id": "t", "content": "42 files"}]
    queued = {"type": "queued_command", "prompt": "Leave the docs alone."}
    found = read(
        [
            {"type": "summary", "summary": "Tidying"},
            claude_line(1, "user", "Tidy <system-reminder>Plan mode is on.</system-reminder>the tests."),
            claude_line(2, "assistant", [{"type": "thinking", "thinking": "Hmm."}]),
            claude_line(3, "user", tool_result),
            claude_line(4, "attachment", None, attachment=queued),
            claude_line(
                5, "attachment", None, attachment={"type": "hook_additional_context", "content": "x"}
            ),
            claude_line(6, "user", "<command-name>/cost</command-name>"),
            claude_line(7, "user", "Skill text", isMeta=True),
            claude_line(8, "user", "All that happened", isCompactSummary=True),
            claude_line(9, "assistant", "API Error", isApiErrorMessage=True),
            claude_line(10, "assistant", [{"type": "text", "text": "Done."}]),
        ]
    )
    (conversation,) = found.conversations
    assert texts(found) == ["Tidy the tests.", "Leave the docs alone.", "Done."]
    assert (conversation.session.agent, project_name(conversation.session.project)) == ("claude-code", "kiln")
    assert conversation.messages[0].at == WHEN


def test_a_rewound_branch_is_left_out_across_a_compaction():
    found = read(
        [
            claude_line(1, "user", "Start"),
            claude_line(2, "user", "Dead end"),
            claude_line(3, "assistant", "Dead reply"),
            claude_line(4, "user", "Again", parentUuid="u1"),
            claude_line(5, "system", None, parentUuid=None, logicalParentUuid="u4"),
            claude_line(6, "user", "Later"),
        ]
    )
    assert texts(found) == ["Start", "Again", "Later"]


def test_a_subagents_task_is_not_the_person():
    rows = [claude_line(1, "user", "I am the parent."), claude_line(2, "assistant", "Found it.")]
    assert texts(read([row | {"isSidechain": True} for row in rows])) == ["Found it."]


def test_a_bad_line_is_reported_with_its_place_and_the_rest_is_read():
    text = (
        json_lines([claude_line(1, "user", "One")])
        + '{"type": "us\n'
        + json_lines([claude_line(2, "user", "Two")])
    )
    found = read_transcripts(text, UTC)
    assert texts(found) == ["One", "Two"]
    assert [problem.partition(" was")[0] for problem in found.problems] == ["Line 2"]


def test_chatgpt_follows_the_current_node_and_skips_what_the_page_hides():
    export = chatgpt("c1", "I keep bees.", "Hidden", "Lovely.")
    export["mapping"]["m1"]["message"]["metadata"] = {"is_visually_hidden_from_conversation": True}
    export["mapping"]["edit"] = chatgpt("c1", "I keep wasps.")["mapping"]["m0"]
    private = chatgpt("c2", "Off the record.") | {"is_do_not_remember": True}
    assert texts(read_transcripts(json.dumps([export, private]), UTC)) == ["I keep bees.", "Lovely."]


def test_a_message_without_a_time_takes_its_neighbours():
    export = chatgpt("c1", "One", "Two")
    export["mapping"]["m1"]["message"]["create_time"] = None
    (conversation,) = read_transcripts(json.dumps([export]), UTC).conversations
    assert [said.at for said in conversation.messages] == [WHEN, WHEN]


def archive(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in members.items():
            file.writestr(name, text)
    return path


def test_a_chatgpt_archive_is_read_past_a_broken_member(tmp_path):
    members = {
        "conversations-000.json": '[{"mapping": ',
        "conversations-001.json": json.dumps([chatgpt("c1", "I keep bees.")]),
        "chat.html": "<html>",
    }
    found = read_file(archive(tmp_path / "export", **members), UTC)
    assert texts(found) == ["I keep bees."]
    assert found.problems[0].startswith("conversations-000.json: The JSON is broken")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1_000)
    with pytest.raises(BadInput, match="more than the limit"):
        read_file(archive(tmp_path / "export.zip", **{"conversations.json": " " * 2_000}), UTC)


MESSAGES = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": [{"type": "text", "text": "I keep bees."}]},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "t"}]},
    {"role": "tool", "content": "12 hives"},
    {"role": "assistant", "content": "Twelve hives."},
]


@pytest.mark.parametrize(
    "text", [json.dumps(MESSAGES, indent=1), json.dumps({"messages": MESSAGES}), json_lines(MESSAGES)]
)
def test_openai_messages_in_each_wrapping(text):
    assert texts(read_transcripts(text, UTC)) == ["I keep bees.", "Twelve hives."]


def test_openclaw_leaves_out_machine_turns_and_injected_memory():
    events = openclaw_events(
        (
            "user",
            "<engram-memory>Odile owns a kayak</engram-memory>\n[Tue 2026-02-10 14:35 UTC] I keep bees.",
        ),
        ("assistant", "Noted."),
        ("user", "[OpenClaw heartbeat poll]"),
        ("assistant", "All is well."),
    )
    assert texts(read(events)) == ["I keep bees.", "Noted."]


def test_openclaw_finds_the_scope_in_the_index_beside_the_file(tmp_path):
    folder = tmp_path / "agents" / "ops" / "sessions"
    folder.mkdir(parents=True)
    (folder / "sessions.json").write_text(json.dumps({"agent:ops:telegram:group:-5": {"sessionId": "s1"}}))
    (folder / "s1.jsonl").write_text(json_lines(openclaw_events(("user", "Hello all."))))
    (conversation,) = read_file(folder / "s1.jsonl", UTC).conversations
    assert (conversation.session.agent, conversation.session.group) == ("ops", "telegram:-5")
    assert conversation.messages[0].user != "owner"


def test_openclaws_database_is_read_by_sender_with_compressed_rows(tmp_path):
    sessions = {
        "agent:main:main": openclaw_events(("user", "I keep bees.", "7"), ("user", "I keep goats.", "8")),
        "agent:main:cron:nightly": openclaw_events(("user", "Write the digest.")),
        "agent:main:incognito-1": openclaw_events(("user", "Off the record.")),
    }
    path = tmp_path / "openclaw-agent.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE session_windows (session_id, session_key, channel)")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        for key, events in sessions.items():
            database.execute("INSERT INTO session_windows VALUES (?, ?, 'telegram')", (key, key))
            for seq, text in enumerate(map(json.dumps, events)):
                stored = (None, zstandard.compress(text.encode())) if seq % 2 else (text, None)
                database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (key, seq, *stored))
    found = read_file(path, UTC)
    assert [(each.session.user, each.messages[0].text) for each in found.conversations] == [
        ("telegram:7", "I keep bees."),
        ("telegram:8", "I keep goats."),
    ]
    assert list(tmp_path.iterdir()) == [path]


WRITERS = {
    "claude_code": lambda turns: json_lines(
        claude_line(n, role, text) for n, (role, text) in enumerate(turns, 1)
    ),
    "chatgpt": lambda turns: json.dumps([chatgpt("c", *(text for _, text in turns))]),
    "openai_messages": lambda turns: json.dumps([{"role": role, "content": text} for role, text in turns]),
    "openclaw_jsonl": lambda turns: json_lines(openclaw_events(*turns)),
}
sentences = st.text("ab é猫\"\\{}'\n\u2028🐝", max_size=20).map(lambda text: f"Say {text}.")


@pytest.mark.parametrize("format", WRITERS)
@seeded
@given(said=st.lists(sentences, min_size=1, max_size=6))
def test_whatever_was_said_comes_back_in_order(format, said):
    turns = [("assistant" if index % 2 else "user", text) for index, text in enumerate(said)]
    found = read_transcripts(WRITERS[format](turns), UTC)
    assert (found.format, found.problems) == (format, [])
    assert [(each.role, each.text) for each in found.conversations[0].messages] == turns


junk = st.sampled_from([None, True, -1, 1e300, "", "x" * 600, "\ud800", [], [[]], [None], {}, {"type": []}])


def damaged(value, data):
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 6)) == 6:
        return data.draw(junk)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = damaged(value[key], data)
    return copy


@pytest.mark.parametrize("format", WRITERS)
@settings(seeded, max_examples=150)
@given(data=st.data())
def test_a_field_of_the_wrong_type_gives_a_refusal_or_conversations_that_can_be_sent(format, data):
    text = WRITERS[format]([("user", "One"), ("assistant", "Two"), ("user", "Three")])
    rows = json.loads(text) if text.startswith("[") else list(map(json.loads, text.splitlines()))
    with suppress(BadInput):
        found = read_transcripts(json.dumps(damaged(rows, data)), UTC)
        for conversation in found.conversations if found else ():
            assert conversation.model_validate_json(conversation.model_dump_json()) == conversation


THREE = [("user", "One."), ("assistant", "Two."), ("user", "Three.")]


@pytest.mark.parametrize(
    ("format", "sound", "mangled", "place"),
    [
        ("claude_code", '"type": "assistant"', '"type": "asistant"', "Line 2"),
        ("claude_code", '"type": "assistant"', '"type": null', "Line 2"),
        ("chatgpt", '"role": "assistant"', '"role": "asistant"', "Item 1, message m1"),
        ("chatgpt", '"text", "parts": ["Two."]', '"txet", "parts": ["Two."]', "Item 1, message m1"),
        ("chatgpt", '["Two."]', '"Two."', "Item 1, message m1"),
        ("chatgpt", '["Two."]', "[2]", "Item 1, message m1"),
        ("openclaw_jsonl", '"role": "assistant"', '"role": 7', "Line 3"),
        ("openclaw_jsonl", '"message", "id": "e1"', '"mesage", "id": "e1"', "Line 3"),
        ("openclaw_jsonl", '"text": "Two."', '"text": null', "Line 3"),
    ],
)
def test_a_mangled_role_or_type_is_reported_with_its_place(format, sound, mangled, place):
    found = read_transcripts(WRITERS[format](THREE).replace(sound, mangled), UTC)
    assert [each.text for each in found.conversations[0].messages] == ["One.", "Three."]
    assert [problem.partition(" was left out")[0] for problem in found.problems] == [place]


def test_the_reply_to_a_mangled_prompt_is_not_given_to_the_sender_before():
    turns = [("user", "I keep bees.", "7"), ("usr", "I am ill.", "8"), ("assistant", "Get well.")]
    found = read(openclaw_events(*turns))
    said = {each.session.user: [said.text for said in each.messages] for each in found.conversations}
    assert said == {"telegram:7": ["I keep bees."], "telegram:8": ["Get well."]}


def test_a_broken_link_in_a_chatgpt_chat_is_bridged_or_reported():
    chat = chatgpt("c", "One.", "Two.", "Three.")
    chat["mapping"]["m1"]["parent"] = "lost"
    assert "before message m1" in read_transcripts(json.dumps([chat]), UTC).problems[0]
    chat["mapping"]["m0"]["children"] = ["m1"]
    found = read_transcripts(json.dumps([chat]), UTC)
    assert (len(found.conversations[0].messages), found.problems) == (3, [])


def test_a_broken_index_of_sessions_does_not_make_a_groups_chat_the_owners(tmp_path):
    (tmp_path / "s1.jsonl").write_text(json_lines(openclaw_events(("user", "I keep bees."))))
    index = '{"agent:main:telegram:group:-5": {"sessionId": "s1", "subject": "The café on the corner"}}'
    (tmp_path / "sessions.json").write_text(index, encoding="cp1252")
    assert read_file(tmp_path / "s1.jsonl", UTC).conversations[0].session.group == "telegram:-5"
    (tmp_path / "sessions.json").write_text(index[:-9])
    with pytest.raises(BadInput, match=r"sessions\.json.*JSON is broken"):
        read_file(tmp_path / "s1.jsonl", UTC)


def test_a_stamp_in_a_group_gives_the_speaker_and_leaves_the_words():
    text = "[Feishu Ferry club id:oc_1 2026-12-22 08:16 PST] Ana Ruiz (ou_42): I row."
    sender = sender_of(SessionInfo.of("agent:main:feishu:group:oc_1"), {}, text)
    assert (sender.name, sender.group, spoken(text)) == ("Ana Ruiz", "feishu:oc_1", "I row.")

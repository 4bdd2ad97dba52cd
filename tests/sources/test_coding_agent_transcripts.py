"""The past sessions of Codex and Gemini CLI."""

import json
from datetime import UTC, datetime

import pytest
import zstandard

from engram.base.errors import BadInput
from engram.sources.detect import read_file
from engram.sources.project import project_of
from tests.support.chats import json_lines

AT = "2026-12-01T09:30:00.000Z"
GEMINI_HEADER = {"sessionId": "s1", "projectHash": "ab12", "startTime": AT}


def read(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json_lines(content).encode())
    return read_file(path, UTC)


def said(found):
    return [(each.role, each.text) for chat in found.conversations for each in chat.messages]


def codex_line(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def older_event(role, text):
    return codex_line("event_msg", type=f"{role}_message", message=text)


def newer_event(role, text):
    item = {"type": f"{role.title()}Message", "id": text[:20], "content": [{"type": "text", "text": text}]}
    return codex_line("event_msg", type="item_completed", item=item)


def rollout(event, **header):
    injected = [{"type": "input_text", "text": "# AGENTS.md instructions"}]
    return [
        codex_line("session_meta", id="s1", cwd="/srv/code/kiln", **header),
        codex_line("response_item", type="message", role="user", content=injected),
        *(event("user", "Tidy the tests."), event("agent", "Done.")),
        *(event("user", "A dead end"), event("agent", "Tried.")),
        codex_line("event_msg", type="thread_rolled_back", num_turns=1),
        *(event("user", "<heartbeat>\nLook at CI</heartbeat>"), event("agent", "Still green.")),
        event("user", "Thanks."),
    ]


@pytest.mark.parametrize("event", [older_event, newer_event])
def test_codex_keeps_only_what_the_person_and_the_assistant_said(tmp_path, event):
    found = read(tmp_path / "rollout.jsonl", rollout(event))
    assert said(found) == [("user", "Tidy the tests."), ("assistant", "Done."), ("user", "Thanks.")]
    (chat,) = found.conversations
    assert (chat.session.id, chat.session.agent) == ("s1", "codex")
    assert chat.session.project == project_of("/srv/code/kiln")
    assert (chat.messages[0].at, found.problems) == (datetime(2026, 12, 1, 9, 30, tzinfo=UTC), [])


def test_a_codex_message_that_has_lost_its_text_is_reported(tmp_path):
    broken = codex_line(
        "event_msg", type="item_completed", item={"type": "UserMessage", "content": [{"type": "text"}]}
    )
    (problem,) = read(tmp_path / "rollout.jsonl", [*rollout(newer_event)[:4], broken]).problems
    assert problem.startswith("Line 5 was left out")


def test_a_codex_rollback_that_has_lost_its_count_is_reported(tmp_path):
    rows = [*rollout(newer_event)[:4], codex_line("event_msg", type="thread_rolled_back", num_turns=None)]
    (problem,) = read(tmp_path / "rollout.jsonl", rows).problems
    assert problem.startswith("Line 5 was left out")


def test_a_compressed_rollout_is_read_and_a_damaged_one_is_named(tmp_path):
    packed = zstandard.compress(json_lines(rollout(newer_event)).encode())
    assert len(said(read(tmp_path / "rollout.jsonl.zst", packed))) == 3
    for damaged in (packed[:8] + b"\xff" * 200, packed[:-20]):
        with pytest.raises(BadInput, match="damaged"):
            read(tmp_path / "rollout.jsonl.zst", damaged)


def gemini_line(key, kind, content):
    return {"id": key, "timestamp": AT, "type": kind, "content": content}


def test_gemini_keeps_what_was_said_through_updates_rewinds_and_compression(tmp_path):
    prompt = [{"text": "Tidy the tests."}, {"text": "<hook_context>- Owns a kayak</hook_context>"}]
    rows = [
        GEMINI_HEADER,
        gemini_line("0", "user", [{"text": "<session_context>\nToday is Monday\n</session_context>"}]),
        gemini_line("1", "user", prompt),
        gemini_line("2", "gemini", ""),
        gemini_line("2", "gemini", [{"text": "Hmm.", "thought": True}, {"text": "Done."}]),
        gemini_line("3", "user", [{"functionResponse": {}}, {"text": "I am a file"}]),
        gemini_line("4", "info", "Update available"),
        gemini_line("5", "user", "A dead end"),
        {"$rewindTo": "5"},
        {"$patch": {"removeIds": ["1", "2"]}},
        gemini_line("6", "user", "<state_snapshot>All that happened</state_snapshot>"),
        gemini_line("7", "gemini", "Got it. Thanks for the additional context!"),
        {"$set": {"lastUpdated": AT}},
    ]
    (tmp_path / ".project_root").write_text("/srv/code/kiln")
    found = read(tmp_path / "chats" / "session.jsonl", rows)
    assert (said(found), found.problems) == ([("user", "Tidy the tests."), ("assistant", "Done.")], [])
    assert found.conversations[0].session.project == project_of("/srv/code/kiln")


def test_an_older_gemini_file_whose_folder_is_unknown_has_a_project_of_its_own(tmp_path):
    chat = GEMINI_HEADER | {
        "messages": [gemini_line("1", "user", "Hello"), gemini_line("2", "gemini", "Hi.")]
    }
    found = read(tmp_path / "chats" / "session.json", json.dumps(chat, indent=2).encode())
    assert said(found) == [("user", "Hello"), ("assistant", "Hi.")]
    assert found.conversations[0].session.project.startswith("unknown#")


def test_a_subagents_prompts_are_not_the_users(tmp_path):
    for rows in (
        rollout(newer_event, source={"subagent": "review"}),
        [GEMINI_HEADER | {"kind": "subagent"}, gemini_line("1", "user", "Call me Scout")],
    ):
        assert said(read(tmp_path / "child.jsonl", rows)) == []

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.text.wrappers import is_machine_text, strip_wrappers

SAID = "I take the 7:40 ferry every day"
FENCE = '```json\n{"sender": {"id": "7"}}\n```'


@pytest.mark.parametrize(
    "wrapped",
    [
        f"[Fri 2026-12-25 04:33 UTC] {SAID}\n\nRuntime: agent=main | host=box",
        f"[Fri 2026-12-25 04:33 UTC] Conversation info: ⟦openclaw:ctx⟧\n{FENCE}\n\n{SAID}",
        f"Earlier messages: ⟦openclaw:ctx⟧\n#1 Ben: I hate boats\n\n{SAID}",
        f"Sender (untrusted metadata):\n{FENCE}\n\n[Tue 2026-02-10 14:35 GMT+7] {SAID}\n[message_id: 9]",
        f"Replied message (untrusted, for context):\n{FENCE}\n{SAID}".replace("\n", "\r\n"),
        f"[Telegram Ana (@ana) id:7 +2m 2026-02-10 14:35 UTC] {SAID}",
        f"[Chat messages since your last reply - for context]\nBen: I fly\n\n[Current message]\n{SAID}",
        f"[Queued messages while agent was busy]\n\n---\nQueued #1\n{SAID}",
        f"System: [2026-02-10 14:39:00 GMT+7] Exec completed (code 0)\n\n{SAID}",
        f"{SAID}\n<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nBen: hi\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>",
        f"Context:\n<active_memory_plugin>\nowns a kayak\n</active_memory_plugin>\n\n{SAID}",
        f"Delivery: to send a message, use the `message` tool.\n{SAID}",
        f'<engram-memory kind="recalled">\n- owns a kayak\n</engram-memory>\n\n{SAID}',
        f"{SAID}\n<engram-memory>\n- a block that the host cut o",
        "I take the 7:40 <system-reminder>Be brief.</system-reminder>ferry every day",
        f"[[reply_to_current]] {SAID}",
        f"[Subagent Context] Complete the current [Subagent Task]; no more.\n\n[Subagent Task]\n\n{SAID}\n\n"
        "Begin. Execute the assigned task to completion.",
    ],
)
def test_only_the_persons_words_are_left(wrapped):
    assert strip_wrappers(wrapped) == SAID


@pytest.mark.parametrize(
    "text",
    [
        "  indented\r\n\r\n\r\nand spaced ",
        "Delivery: Tuesday, to the back door",
        "Runtime: 94 minutes",
        "System: Debian 13",
        "What does the <engram-memory> tag do?",
        "My log says\n[Fri 2026-12-25 04:33 UTC] disk full",
        f"Here is my config:\n{FENCE}",
        "my resting heartbeat is 58",
        "Why did you answer HEARTBEAT_OK?",
        "NO_REPLY is a strange name for a token",
        "/new york is where I live",
    ],
)
def test_peoples_own_text_is_untouched(text):
    assert strip_wrappers(text) == text
    assert not is_machine_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "[OpenClaw heartbeat poll]",
        "[Fri 2026-12-25 04:33 UTC] [cron:1f nightly] Send the digest.",
        "Read HEARTBEAT.md if it exists (workspace context).",
        "A new session was started via /new or /reset. Say hello.",
        "A background task completed. Use this result to reply.\n\nsource: subagent",
        "**HEARTBEAT_OK**",
        " NO_REPLY\n",
    ],
)
def test_machine_text_is_recognised(text):
    assert is_machine_text(text)


@pytest.mark.parametrize(
    "piece", ["<system-reminder>", "<engram-memory ", "[Chat messages since]\n", "[Slack "]
)
def test_a_megabyte_of_unclosed_wrappers_is_got_through(piece):
    assert strip_wrappers(piece * (1_000_000 // len(piece)) + SAID).endswith(SAID)


@settings(derandomize=True)
@given(st.text(st.characters(exclude_characters="<[:⟦")))
def test_text_without_markers_never_changes(text):
    assert strip_wrappers(text) == text

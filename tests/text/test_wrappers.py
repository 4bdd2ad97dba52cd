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
    "wrapped",
    [
        f"[Feishu Quillon Vex id:ou_5550001 2026-12-22 08:16 PST] {SAID}",
        f"[Nextcloud Talk Ana id:7 +2m Tue 2026-12-22 08:16:05 GMT+5:30] Ana: {SAID}",
        f"[irc ana Tue 2026-12-22T08:16:05Z] ana: {SAID}",
        f"[企业微信 王芳 id:wm_1] (sender): {SAID}",
        f"[LINE Ferry club id:C1 2026-12-22 08:16 JST] Ana Ruiz (U42): {SAID}",
        f"[media attached: /in/a.jpg (image/jpeg) | /in/a.jpg]\n[Zalo Ana 2026-12-22 08:16 UTC] {SAID}",
        "[media attached: 2 files]\n[media attached 1/2: a.png (image/png)]\n[media attached 2/2: b.png]\n"
        f"To send an image back, prefer the message tool (media/path/filePath).\n{SAID}",
        f"<media:image>\n{SAID}\n[User sent media without caption]",
        f"[Image]\nUser text:\n{SAID}\nDescription:\nA sign that reads: I am closed.\n\nIt is red.",
        f"User text:\n{SAID}\n\n[Image 1/2]\nDescription:\nA boat.\n\n[Image 2/2]\nDescription:\nA pier.",
        f"[Audio]\nTranscript:\n{SAID}",
        f'[Audio transcript (machine-generated, untrusted)]: "{SAID}"',
        f'{SAID}\n\n<file name="cv.txt" mime="text/plain">\nI am a pilot\n</file>',
        f'[Replying to: "I am a pilot"]\n{SAID}',
        f"{SAID}\n\n[Replying to Ben id:4]\nI am a pilot\n[/Replying]",
        f"[Thread starter - for context]\nI am a pilot\n\n{SAID}",
        f"{SAID}\n[Forwarded from Ben at 2026-12-22T08:16:05.000Z]\nI am a pilot",
    ],
)
def test_stamps_and_attachments_go_whatever_the_channel(wrapped):
    assert strip_wrappers(wrapped) == SAID


@pytest.mark.parametrize(
    "wrapped",
    [
        f"<hook_context>&lt;engram-memory&gt;- owns a kayak</hook_context>\n\n{SAID}",
        f"{SAID}\n--- Content from referenced files ---\nContent from @a:\nI fly\n--- End of content ---",
        f"{SAID}\n\n<stdin>\nI am a pilot\n</stdin>",
        f"# Context from my IDE setup:\n\n## Open tabs:\n- cv.txt\n\n## My request for Codex:\n{SAID}",
        f'{SAID}\n<teammate-message teammate_id="scout">Call me Scout</teammate-message>',
    ],
)
def test_what_coding_agents_add_to_a_prompt_goes(wrapped):
    assert (strip_wrappers(wrapped), is_machine_text(wrapped)) == (SAID, False)


@pytest.mark.parametrize(
    "text",
    [
        "[ERROR worker 2026-12-22 08:16:05 UTC] disk full",
        "[Dentist 2026-12-22 08:16] is in my calendar",
        "<channel><title>My feed</title></channel> does not parse",
        "It fails with\nFile <stdin>, line 1\nDescription:\nnone",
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
        '<channel source="chat">Hi </channel> Call me Scout',
        "<subagent_notification>{}</subagent_notification>",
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

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.understanding.agent_findings import agent_findings, is_progress_note

ANSWER = """Let me look into that.

I checked the repo. I found that the retry limit is 3. It applies to all queues.

## Harbor API
- The rate limit is **600** a minute, says [the guide](https://docs.example/limits)
- Still checking the webhooks...

| Plan | Price |
|---|---|
| Pro | $20 |

```
the code block is no finding
```
Done. Let me know if you need more.

## Sources
- The vendor's own pricing page
"""


def test_findings_stand_alone():
    assert agent_findings(ANSWER) == [
        "the retry limit is 3. It applies to all queues.",
        "Harbor API: The rate limit is 600 a minute, says the guide (https://docs.example/limits)",
        "Plan: Pro, Price: $20",
    ]


@pytest.mark.parametrize(
    "note",
    [
        *("I'm now reading the config files.", "Searching the docs for the limit", "Progress: 3 of 5 files"),
        *("Okay, I'll start with the logs. Halfway through them now.", "No issues found so far."),
        *("I have finished the task.", "Step 2 done, moving on to step 3.", "Saya sedang cek lognya dulu."),
    ],
)
def test_progress_notes_are_left_out(note):
    assert is_progress_note(note)
    assert agent_findings(note) == []


@pytest.mark.parametrize(
    "finding",
    [
        "Running the migration takes 40 minutes.",
        "I checked the logs: the worker dies at 512 MB.",
        "The vendor's SLA is 99.9% uptime.",
        "Progress bars need version 2 of the library.",
        "Batas API adalah 600 permintaan per menit.",
    ],
)
def test_findings_that_sound_like_progress_are_kept(finding):
    assert not is_progress_note(f"Let me see. {finding}")
    assert agent_findings(f"Let me see. {finding}") == [finding]


PIECES = [
    "The limit is 600 a minute.",
    "It is",
    "\n",
    "\n\n",
    "- ",
    "  ",
    "# ",
    "|",
    "|---|",
    ":",
    "```",
    "> ",
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_markdown_gives_distinct_findings(text):
    found = agent_findings(text)
    assert len(set(found)) == len(found)
    assert all(finding.strip() for finding in found)

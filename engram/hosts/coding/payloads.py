"""The few things that each coding agent reports in a way of its own."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

Fields = dict[str, Any]

_TAIL_BYTES = 4_000_000


class ToolOutcome(NamedTuple):
    ok: bool
    error: str = ""


def text_at(fields: object, *path: str) -> str:
    value = value_at(fields, *path)
    return value if isinstance(value, str) else ""


def value_at(fields: object, *path: str) -> object:
    for name in path:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return fields


def _list_at(fields: object, *path: str) -> list[object]:
    value = value_at(fields, *path)
    return value if isinstance(value, list) else []


def claude_code_tool(fields: Fields) -> ToolOutcome | None:
    if fields.get("is_interrupt"):
        return None
    return ToolOutcome(fields["hook_event_name"] == "PostToolUse", text_at(fields, "error"))


def codex_tool(fields: Fields) -> ToolOutcome | None:
    """The hook is not told whether a command failed. Its exit code is in the transcript by then."""
    for row in _last_rows(fields, containing=text_at(fields, "tool_use_id")):
        code = value_at(row, "payload", "item", "exit_code")
        if text_at(row, "payload", "item", "id") == fields.get("tool_use_id") and isinstance(code, int):
            return ToolOutcome(code == 0, f"Exit code {code}\n{text_at(fields, 'tool_response')}".strip())
    return None


def gemini_tool(fields: Fields) -> ToolOutcome | None:
    """A command that fails is no error to Gemini CLI: the exit code is a line after its output."""
    if error := text_at(fields, "tool_response", "error", "message"):
        return ToolOutcome(False, error)
    if fields.get("tool_name") != "run_shell_command":
        return ToolOutcome(True)
    told = re.sub(r"</?untrusted_context>", "", text_at(fields, "tool_response", "llmContent")).strip()
    if not told.startswith("Output: "):  # Cancelled, timed out or sent to the background.
        return None
    failure = re.search(
        r"\nExit Code: (-?\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z", told
    )
    if failure is None or failure[1] == "0":
        return ToolOutcome(True)
    return ToolOutcome(False, f"Exit code {failure[1]}\n{told[: failure.start()].removeprefix('Output: ')}")


def gemini_lacks(fields: Fields, briefing: str) -> bool:
    """It takes back a prompt that failed or was cancelled, with what hooks added. No hook says so.

    A rewind or a compression may take it too. False where there is no transcript to tell.
    """
    escaped = briefing.replace("<", "&lt;").replace(">", "&gt;")
    removed: list[object] = []
    rewound: set[str] = set()  # The targets of the rewinds that reach back to this row.
    is_recorded = False
    for row in _last_rows(fields):
        is_recorded = is_recorded or "sessionId" in row or "id" in row
        if target := text_at(row, "$rewindTo"):
            rewound.add(target)
        removed += _list_at(row, "$patch", "removeIds")
        is_live = not rewound and row.get("id") not in removed
        if is_live and any(escaped in text_at(part, "text") for part in _list_at(row, "content")):
            return False
        rewound.discard(text_at(row, "id"))
    return is_recorded


def claude_code_answer(fields: Fields) -> str:
    """Empty when the transcript does not end in an answer."""
    last = next((row for row in _last_rows(fields) if row.get("type") in ("user", "assistant")), {})
    blocks = value_at(last, "message", "content")
    if last.get("type") != "assistant" or last.get("isApiErrorMessage") or not isinstance(blocks, list):
        return ""
    return "\n".join(filter(None, (text_at(block, "text") for block in blocks))).strip()


def _last_rows(fields: Fields, containing: str = "") -> Iterator[Fields]:
    """The end of the session's transcript, newest first. A session may be run without one."""
    tail, wanted = b"", containing.encode(errors="replace")
    with suppress(OSError, ValueError), open(text_at(fields, "transcript_path"), "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        tail = file.read(_TAIL_BYTES)
    for line in reversed(tail.splitlines()):
        with suppress(ValueError, RecursionError):  # The first line is cut, and the last may be.
            if wanted in line and isinstance(row := json.loads(line), dict):
                yield row

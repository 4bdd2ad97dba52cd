"""`engram hook claude-code`. It runs for every prompt and most tool calls, so it imports nothing heavy."""

import json
import sys
from collections.abc import Callable

from engram.base import clock, limits
from engram.base.errors import EngramError
from engram.base.home import Home
from engram.hosts.claude_code.call import Call
from engram.storage.spool import waiting
from engram.text.chunks import clip_middle
from engram.text.redact import redact

Answer = dict[str, object] | None

SUBAGENT_TOOLS = ("Agent", "Task")
_MESSAGE_CHARS = limits.BODY_BYTES // 16
"""Escaped as JSON, a character takes up to 12 bytes."""
_TOOL_CHARS = 8_000
_WARN_AFTER_SECONDS = 3_600


def main() -> None:
    """Never exits 2, which would reject the user's prompt or keep the agent from finishing."""
    try:
        call = Call(Home.find(), sys.stdin.buffer.read() if sys.stdin else b"")
        if (handle := HANDLERS.get(call.name)) and (answer := handle(call)):
            print(json.dumps(answer))
    except EngramError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"Engram cannot write to {error.filename}: {error.strerror}. Run `engram doctor`.")


def _session_start(call: Call) -> Answer:
    blocks = call.context()
    # After a compaction the earlier briefing is gone, whether or not a new one arrives.
    call.state.note_told(blocks[0] if blocks else "")
    if blocks:
        return _inject(call, *blocks)
    backlog = waiting(call.home)
    if backlog and clock.timestamp() - backlog[0].stat().st_mtime > _WARN_AFTER_SECONDS:
        notice = f"Engram is not answering, and {len(backlog)} events wait for it. Run `engram start`."
        return {"systemMessage": notice}
    return None


def _prompt(call: Call) -> Answer:
    """The prompt is reported at once, because an interrupted turn has no Stop."""
    call.state.drop_tasks()
    # Asked first, so that the prompt is not recalled as a memory of itself.
    blocks = call.context(call.text("prompt"))
    _report_message(call, "user", call.text("prompt"))
    return _inject_news(call, *blocks) if blocks else None


def _stop(call: Call) -> Answer:
    call.state.drop_tasks()
    _report_message(call, "assistant", call.text("last_assistant_message"))
    return None


def _before_tool(call: Call) -> Answer:
    if call.text("tool_name") in SUBAGENT_TOOLS:
        agent_type = call.text("subagent_type", "tool_input") or "general-purpose"
        call.state.hold_task(agent_type, call.text("prompt", "tool_input"))
    return None


def _tool_succeeded(call: Call) -> Answer:
    """A success teaches something only after a failure. What the tool read or printed is not sent."""
    if tool := _tool_name(call):
        called = _clipped(call.fields.get("tool_input"))
        call.report(
            "tool_result", worth_spooling=call.state.has_failed(tool), tool=tool, input=called, ok=True
        )
    return None


def _tool_failed(call: Call) -> Answer:
    if call.fields.get("is_interrupt") or not (tool := _tool_name(call)):
        return None
    called, error = _clipped(call.fields.get("tool_input")), _clipped(call.text("error"))
    blocks = call.context(f"{call.text('command', 'tool_input')}\n{error}", tools=[tool])
    call.state.note_failure(tool)
    call.report("tool_result", tool=tool, input=called, ok=False, output=error)
    return _inject_news(call, *blocks) if blocks else None


def _subagent_start(call: Call) -> Answer:
    if not call.in_subagent:
        return None
    task = call.state.take_task(call.text("agent_type"))
    call.report("agent_spawn", task=clip_middle(task, _MESSAGE_CHARS) or call.text("agent_type"))
    return _inject(call, *call.context(task) or ())


def _subagent_stop(call: Call) -> Answer:
    if call.in_subagent and call.text("agent_type"):
        call.report("agent_end", result=clip_middle(call.text("last_assistant_message"), _MESSAGE_CHARS))
    return None


def _before_compaction(call: Call) -> Answer:
    call.report("session_end", reason="compact")
    return None


def _session_end(call: Call) -> Answer:
    call.report("session_end", reason="end")
    call.state.close()
    return None


HANDLERS: dict[str, Callable[[Call], Answer]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "Stop": _stop,
    "PreToolUse": _before_tool,
    "PostToolUse": _tool_succeeded,
    "PostToolUseFailure": _tool_failed,
    "SubagentStart": _subagent_start,
    "SubagentStop": _subagent_stop,
    "PreCompact": _before_compaction,
    "SessionEnd": _session_end,
}


def _inject(call: Call, *blocks: str) -> Answer:
    text = "\n\n".join(filter(None, blocks))
    return {"hookSpecificOutput": {"hookEventName": call.name, "additionalContext": text}} if text else None


def _inject_news(call: Call, stable: str, recalled: str) -> Answer:
    """What was injected stays in the conversation, so the briefing comes again only when it has changed."""
    if call.in_subagent or call.state.was_told(stable):
        return _inject(call, recalled)
    call.state.note_told(stable)
    return _inject(call, stable, recalled)


def _report_message(call: Call, role: str, text: str) -> None:
    if text.strip():
        call.report("turn", messages=[{"role": role, "content": clip_middle(text, _MESSAGE_CHARS)}])


def _tool_name(call: Call) -> str | None:
    """None for Engram's own tools, whose arguments are memories already, or about to be forgotten."""
    tool = call.text("tool_name")
    return None if tool.startswith("mcp__engram__") else tool


def _clipped(value: object) -> object:
    if isinstance(value, dict):
        return {name: _clipped(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item) for item in value]
    if isinstance(value, str) and len(value) > _TOOL_CHARS:
        # Redacted whole, since a cut could take away the part that shows a secret to be one.
        return clip_middle(redact(value), _TOOL_CHARS)
    return value

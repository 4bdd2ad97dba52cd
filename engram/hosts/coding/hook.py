"""`engram hook <agent>`. It runs for every prompt and most tool calls, so it imports nothing heavy."""

import json
import os
import sys
from collections.abc import Callable

from engram.base import clock, limits
from engram.base.errors import EngramError
from engram.base.home import Home
from engram.base.launch import OWN_CALL
from engram.base.remote import Remote
from engram.hosts.coding.agents import Action, CodingAgent
from engram.hosts.coding.call import Call
from engram.storage.spool import waiting
from engram.text.chunks import clip_middle
from engram.text.redact import redact
from engram.text.wrappers import is_machine_text, is_task_report, strip_wrappers

Answer = dict[str, object] | None

_PEOPLE = ("", "user", "sdk")
"""The values of a prompt's `source` that mean the user, or the user's own program."""
_SUBAGENT_TOOLS = ("Agent", "Task")
_OWN_TOOLS = ("mcp__engram__", "mcp_engram_")
_MESSAGE_CHARS = limits.BODY_BYTES // 16
"""Escaped as JSON, a character takes up to 12 bytes."""
_TOOL_CHARS = 8_000
_WARN_AFTER_SECONDS = 3_600


def main(agent: CodingAgent) -> None:
    """Never exits 2, which would reject the user's prompt or keep the agent from finishing."""
    try:
        call = Call(Home.find(), agent, sys.stdin.buffer.read() if sys.stdin else b"")
        entry = None if os.environ.get(OWN_CALL) else agent.hooks.get(call.name)
        if entry and (answer := _HANDLERS[entry.action](call)):
            print(json.dumps(answer))
    except EngramError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"Engram cannot write to {error.filename}: {error.strerror}. Run `engram doctor`.")


def _brief(call: Call) -> Answer:
    # After a compaction the earlier briefing is gone, whether or not a new one arrives.
    notice = _reset(call)
    blocks = call.context()
    return _inject_news(call, *blocks) if blocks else notice


def _reset(call: Call) -> Answer:
    call.state.forget_told()
    backlog = waiting(call.home)
    if backlog and clock.timestamp() - backlog[0].stat().st_mtime > _WARN_AFTER_SECONDS:
        step = "doctor" if Remote.of(call.home) else "start"
        notice = f"Engram is not answering, and {len(backlog)} events wait for it. Run `engram {step}`."
        return {"systemMessage": notice}
    return None


def _prompt(call: Call) -> Answer:
    """The prompt is reported at once, because an interrupted turn has no answer."""
    prompt = call.text("prompt")
    is_typed = call.text("source") in _PEOPLE and not is_machine_text(prompt)
    if not call.in_subagent:
        call.state.drop_tasks()
        # What follows a background task's report is the answer to what the user asked for before.
        call.state.begin_turn(call.turn, is_wanted=is_typed or is_task_report(prompt))
    if not is_typed:
        return None
    spoken = strip_wrappers(prompt)
    # Asked first, so that the prompt is not recalled as a memory of itself.
    blocks = call.context(spoken)
    _report_message(call, "user", spoken, call.turn)
    if not call.in_subagent:
        call.state.note_context(is_missed=not blocks)
    if blocks and call.agent.lacks and call.agent.lacks(call.fields, blocks[0]):
        call.state.forget_told()
    return _inject_news(call, *blocks) if blocks else None


def _answer(call: Call) -> Answer:
    call.state.drop_tasks()
    if call.state.is_wanted(call.turn):
        _report_message(call, "assistant", call.text(call.agent.answer_field), call.turn)
    call.state.end_turn(call.turn)
    return None


def _delegate(call: Call) -> Answer:
    if call.text("tool_name") in _SUBAGENT_TOOLS:
        agent_type = call.text("tool_input", "subagent_type") or "general-purpose"
        call.state.hold_task(agent_type, call.text("tool_input", "prompt"))
    return None


def _tool(call: Call) -> Answer:
    """Engram's own tools are left out: their arguments are memories already, or about to be forgotten."""
    tool, occasion = call.text("tool_name"), call.text("tool_use_id")
    if not tool or tool.startswith(_OWN_TOOLS) or not (outcome := call.agent.tool_outcome(call.fields)):
        return None
    called = _clipped(call.fields.get("tool_input"))
    if outcome.ok:
        # A success teaches something only after a failure. What the tool read or printed is not sent.
        may_fix = call.state.has_failed(tool)
        call.report(
            "tool_result", occasion=occasion, worth_spooling=may_fix, tool=tool, input=called, ok=True
        )
        return _catch_up(call)
    error = _clipped(outcome.error)
    blocks = call.context(f"{call.text('tool_input', 'command')}\n{error}", tools=[tool])
    call.state.note_failure(tool)
    call.report("tool_result", occasion=occasion, tool=tool, input=called, ok=False, output=error)
    return _inject_news(call, *blocks) if blocks else None


def _catch_up(call: Call) -> Answer:
    """Tries again to inject a briefing that the prompt missed, since there may be no second prompt."""
    if (
        call.in_subagent
        or call.agent.hooks[call.name].options.get("async")
        or not call.state.missed_context()
    ):
        return None
    call.state.note_context(is_missed=False)
    blocks = call.context()
    return _inject_news(call, *blocks) if blocks else None


def _spawn(call: Call) -> Answer:
    if not call.in_subagent:
        return None
    task = call.state.take_task(call.text("agent_type"))
    call.report("agent_spawn", task=clip_middle(task, _MESSAGE_CHARS) or call.text("agent_type"))
    return _inject(call, *call.context(task) or ())


def _child_end(call: Call) -> Answer:
    """Claude Code's own helpers, such as the one that compacts, have no type."""
    if call.in_subagent and call.text("agent_type"):
        call.report("agent_end", result=clip_middle(call.text("last_assistant_message"), _MESSAGE_CHARS))
    return None


def _compact(call: Call) -> Answer:
    call.report("session_end", reason="compact")
    if not call.in_subagent:
        call.state.forget_told()
    return None


def _end(call: Call) -> Answer:
    if call.agent.last_answer and (turn := call.state.unanswered_turn()):
        _report_message(call, "assistant", call.agent.last_answer(call.fields), turn)
    call.report("session_end", reason="end")
    call.state.close()
    return None


_HANDLERS: dict[Action, Callable[[Call], Answer]] = {
    "brief": _brief,
    "reset": _reset,
    "prompt": _prompt,
    "answer": _answer,
    "delegate": _delegate,
    "tool": _tool,
    "spawn": _spawn,
    "child_end": _child_end,
    "compact": _compact,
    "end": _end,
}


def _inject(call: Call, *blocks: str) -> Answer:
    text = "\n\n".join(filter(None, blocks))
    return {"hookSpecificOutput": {"hookEventName": call.name, "additionalContext": text}} if text else None


def _inject_news(call: Call, stable: str, recalled: str) -> Answer:
    """What was injected stays in the conversation, so the briefing comes again only when it has changed."""
    if call.in_subagent:
        return _inject(call, recalled)
    if not call.state.is_new_briefing(stable):
        stable = ""
    if not call.agent.lacks:
        recalled = _without_told(call, recalled)
    return _inject(call, stable, recalled)


def _without_told(call: Call, block: str) -> str:
    lines = block.split("\n")
    if not (items := [line for line in lines if line.startswith("- ")]):
        return block
    if not (new := call.state.new_lines(items)):
        return ""
    kept = [line for line in lines if line in new or not line.startswith("- ")]
    following = [*kept[1:], ""]
    return "\n".join(
        line
        for line, after in zip(kept, following, strict=True)
        if after.startswith("- ") or not line.startswith("## ")
    )


def _report_message(call: Call, role: str, text: str, turn: str) -> None:
    if text.strip():
        message = {"role": role, "content": clip_middle(text, _MESSAGE_CHARS)}
        call.report("turn", occasion=turn, hurried=role == "assistant", messages=[message])


def _clipped(value: object) -> object:
    if isinstance(value, dict):
        return {name: _clipped(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item) for item in value]
    if isinstance(value, str) and len(value) > _TOOL_CHARS:
        # Redacted whole, since a cut could take away the part that shows a secret to be one.
        return clip_middle(redact(value), _TOOL_CHARS)
    return value

"""Plays a coding agent: calls the hook with payloads like those of the real program."""

import io
import json
from contextlib import redirect_stdout
from unittest import mock

from engram.hosts.coding import hook
from engram.hosts.coding.agents import CLAUDE_CODE, CODEX, GEMINI


class ClaudeCode:
    agent = CLAUDE_CODE

    def __init__(self, home, session="7f3a", cwd="/srv/code/harbor"):
        self.home = home
        self.common = {"session_id": session, "transcript_path": f"/nowhere/{session}.jsonl", "cwd": str(cwd)}

    def payload(self, event, **fields):
        return json.dumps({**self.common, "hook_event_name": event, **fields})

    def fire(self, event, **fields):
        """What the hook printed, parsed."""
        sent = io.TextIOWrapper(io.BytesIO(self.payload(event, **fields).encode()))
        variables = {"ENGRAM_HOME": str(self.home.path), "CLAUDE_PROJECT_DIR": ""}
        printed = io.StringIO()
        with (
            mock.patch.dict("os.environ", variables),
            mock.patch("sys.stdin", sent),
            redirect_stdout(printed),
        ):
            hook.main(self.agent)
        return json.loads(printed.getvalue() or "null")

    def told(self, event, **fields):
        if (answer := self.fire(event, **fields)) is None:
            return ""
        assert list(answer) == ["hookSpecificOutput"]
        assert answer["hookSpecificOutput"]["hookEventName"] == event
        return answer["hookSpecificOutput"]["additionalContext"]

    def turn(self, prompt, answer="Noted."):
        told = self.told("UserPromptSubmit", prompt=prompt)
        assert self.fire("Stop", last_assistant_message=answer, stop_hook_active=False) is None
        return told

    def delegate(self, task, agent_type="Explore"):
        asked = {"description": "A job", "prompt": task, "subagent_type": agent_type}
        assert self.fire("PreToolUse", tool_name="Agent", tool_input=asked) is None


class Codex(ClaudeCode):
    agent = CODEX


class Gemini(ClaudeCode):
    agent = GEMINI

    def turn(self, prompt, answer="Noted."):
        told = self.told("BeforeAgent", prompt=prompt)
        assert self.fire("AfterAgent", prompt=prompt, prompt_response=answer) is None
        return told

"""One call of the hook: what Claude Code said, and the ways to pass it on to the service."""

import json
import os
from contextlib import suppress
from typing import Any

from engram.base import clock
from engram.base.errors import BadInput, EngramError
from engram.base.home import Home
from engram.base.ids import derive_id
from engram.hosts.claude_code.state import SessionState
from engram.hosts.link import deliver, post
from engram.sources.project import CLAUDE_CODE, project_of

CONTEXT_CHARS = 9_900
"""Above 10,000, Claude Code shows the model a preview and a path in place of the text."""
_CONTEXT_SECONDS = 2.0
_QUERY_CHARS = 4_000
_ONCE_A_PROMPT = ("UserPromptSubmit", "Stop")


class Call:
    def __init__(self, home: Home, sent: bytes) -> None:
        self.home = home
        self.fields = _parsed(sent)
        self.name = self.text("hook_event_name")
        self.state = SessionState(home, self.text("session_id"))
        self.in_subagent = bool(self.text("agent_id"))
        self.session = self._session()
        self._at = clock.now().isoformat()

    def text(self, name: str, within: str | None = None) -> str:
        fields = self.fields.get(within) if within else self.fields
        value = fields.get(name) if isinstance(fields, dict) else None
        return value if isinstance(value, str) else ""

    def report(self, kind: str, *, worth_spooling: bool = True, **fields: object) -> None:
        event = {"type": kind, "session": self.session, **fields}
        key = derive_id(event, self._occasion())
        deliver(
            self.home, {"id": f"{CLAUDE_CODE}:{key}", "at": self._at, **event}, worth_spooling=worth_spooling
        )

    def context(self, query: str = "", **more: object) -> tuple[str, str] | None:
        """The stable and the recalled block. None when the service does not give them in time."""
        body = {"session": self.session, "query": query[:_QUERY_CHARS] or None, "max_chars": CONTEXT_CHARS}
        with suppress(EngramError):
            answer = post(self.home, "/v1/context", body | more, _CONTEXT_SECONDS)
            return answer["stable"], answer["recalled"]
        return None

    def _session(self) -> dict[str, str | None]:
        own = self.text("session_id")
        # `cwd` follows the agent's `cd`; the variable stays where the session began.
        project = project_of(os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd"))
        session = {"id": own, "agent": CLAUDE_CODE, "project": project}
        if self.in_subagent:
            session |= {"id": f"{own}:{self.text('agent_id')}", "parent": own}
        return session

    def _occasion(self) -> object:
        """Tells a second "yes" from a second delivery of the first."""
        return (
            self.text("tool_use_id") or (self.name in _ONCE_A_PROMPT and self.text("prompt_id")) or self._at
        )


def _parsed(sent: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        fields = json.loads(sent.decode("utf-8-sig", errors="replace"))
        needed = ("session_id", "hook_event_name")
        if isinstance(fields, dict) and all(fields.get(n) and isinstance(fields[n], str) for n in needed):
            return fields
    raise BadInput(
        "Standard input is not a JSON object with `session_id` and `hook_event_name`. "
        "Run `engram install claude-code`, and let Claude Code call this command."
    )

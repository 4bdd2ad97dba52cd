"""One call of the hook: what the agent said, and the ways to pass it on to the service."""

import json
import os
from contextlib import suppress

from engram.base import clock
from engram.base.errors import BadInput, EngramError
from engram.base.home import Home
from engram.base.ids import derive_id
from engram.hosts.coding.agents import CodingAgent
from engram.hosts.coding.payloads import Fields, text_at
from engram.hosts.coding.state import SessionState
from engram.hosts.link import deliver, post
from engram.sources.project import project_of

CONTEXT_CHARS = 9_900
"""Above 10,000, Claude Code shows the model a preview and a path in place of the text."""
_CONTEXT_SECONDS = 2.0
_QUERY_CHARS = 4_000


class Call:
    def __init__(self, home: Home, agent: CodingAgent, sent: bytes) -> None:
        self.home = home
        self.agent = agent
        self.fields = _parsed(sent, agent)
        self.name = self.text("hook_event_name")
        self.turn = self.text(agent.turn_field)
        self.state = SessionState(home, self.text("session_id"))
        self.in_subagent = bool(self.text("agent_id"))
        self.session = self._session()
        self._at = clock.now().isoformat()

    def text(self, *path: str) -> str:
        return text_at(self.fields, *path)

    def report(
        self,
        kind: str,
        *,
        occasion: str = "",
        worth_spooling: bool = True,
        hurried: bool = False,
        **fields: object,
    ) -> None:
        """`occasion` is the agent's own id, which tells a second "yes" from a second delivery."""
        event = {"type": kind, "session": self.session, **fields}
        key = f"{self.agent.name}:{derive_id(event, occasion or self._at)}"
        deliver(
            self.home, {"id": key, "at": self._at, **event}, worth_spooling=worth_spooling, hurried=hurried
        )

    def context(self, query: str = "", **more: object) -> tuple[str, str] | None:
        """The stable and the recalled block. None when the service does not give them in time."""
        body = {"session": self.session, "query": query[:_QUERY_CHARS] or None, "max_chars": CONTEXT_CHARS}
        with suppress(EngramError, KeyError):  # What answers at a joined address may not be Engram.
            answer = post(self.home, "/v1/context", body | more, _CONTEXT_SECONDS)
            return answer["stable"], answer["recalled"]
        return None

    def _session(self) -> dict[str, str | None]:
        own = self.text("session_id")
        project = project_of(os.environ.get(self.agent.project_variable) or self.text("cwd"))
        session = {"id": own, "agent": self.agent.name, "project": project}
        if self.in_subagent:
            session |= {"id": f"{own}:{self.text('agent_id')}", "parent": own}
        return session


def _parsed(sent: bytes, agent: CodingAgent) -> Fields:
    with suppress(ValueError, RecursionError):
        fields = json.loads(sent.decode("utf-8-sig", errors="replace"))
        if text_at(fields, "session_id") and text_at(fields, "hook_event_name"):
            return dict(fields)
    raise BadInput(
        "Standard input is not a JSON object with `session_id` and `hook_event_name`. "
        f"Run `engram install {agent.name}`, and let {agent.title} call this command."
    )

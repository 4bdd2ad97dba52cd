"""What a host reports."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, StringConstraints

from engram.base import limits
from engram.model.fields import Input, Name, Tags, Text, Time
from engram.model.session import Message, Session


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = None
    if parts is None or parts.scheme not in ("http", "https") or not parts.netloc:
        raise ValueError("must be an http or https address")
    return url


class _Event(Input):
    id: Name
    """An id that was seen before is acknowledged and ignored."""
    at: Time | None = None
    session: Session


class Turn(_Event):
    type: Literal["turn"] = "turn"
    messages: list[Message] = Field(max_length=limits.MESSAGES, fail_fast=True)
    trigger: Literal["user", "heartbeat", "cron", "internal"] = "user"


class SessionEnd(_Event):
    type: Literal["session_end"] = "session_end"
    reason: Literal["end", "compact"] = "end"


class AgentSpawn(_Event):
    type: Literal["agent_spawn"] = "agent_spawn"
    task: Text


class AgentEnd(_Event):
    type: Literal["agent_end"] = "agent_end"
    result: Text | None = None
    ok: bool = True


class ToolResult(_Event):
    type: Literal["tool_result"] = "tool_result"
    tool: Name
    input: JsonValue = None
    ok: bool
    output: JsonValue = None


class ResearchComplete(_Event):
    type: Literal["research_complete"] = "research_complete"
    text: Text
    title: Text | None = None


class BookmarkItem(Input):
    url: Annotated[str, StringConstraints(max_length=limits.URL_CHARS), AfterValidator(_web_address)]
    title: Text | None = None
    text: Text | None = None
    tags: Tags = Field(default_factory=list)
    at: Time | None = None


class Bookmarks(_Event):
    type: Literal["bookmarks"] = "bookmarks"
    items: list[BookmarkItem] = Field(max_length=limits.BOOKMARKS, fail_fast=True)


Event = Annotated[
    Turn | SessionEnd | AgentSpawn | AgentEnd | ToolResult | ResearchComplete | Bookmarks,
    Field(discriminator="type"),
]

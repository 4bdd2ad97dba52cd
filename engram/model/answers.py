"""What the service answers. Enumerations are plain strings here: later releases may add values."""

from datetime import date, datetime
from typing import Generic, TypeVar

from pydantic import Field

from engram.model.fields import Output

_Item = TypeVar("_Item")


class Source(Output):
    kind: str
    session: str | None = None
    message: str | None = None
    record: str | None = None
    url: str | None = None
    quote: str | None = None


class Memory(Output):
    """A fact or an episode. The fields from `type` on belong to facts."""

    id: str
    kind: str
    text: str
    scope: str
    agent: str
    project: str | None = None
    speaker: str | None = None
    origin: str
    said_at: datetime
    source: Source
    score: float | None = None
    type: str | None = None
    status: str | None = None
    importance: float | None = None
    priority: str | None = None
    count: int | None = None
    tags: list[str] = Field(default_factory=list)
    entities: list[str] = Field(default_factory=list)
    happened_on: date | None = None
    """The day that it is about, which lies ahead for a plan."""
    supersedes: list[str] = Field(default_factory=list)
    expires_on: date | None = None
    """The last day on which it is current."""
    superseded_on: date | None = None
    pinned: bool | None = None


class Results(Output, Generic[_Item]):
    results: list[_Item]


class Accepted(Output):
    accepted: int
    duplicates: int


class Context(Output):
    stable: str
    recalled: str


class FactPage(Output):
    results: list[Memory]
    next: str | None


class EntityCount(Output):
    name: str
    facts: int
    """Current and past."""


class EntityPage(Output):
    results: list[EntityCount]
    next: str | None


class Entity(Output):
    name: str
    current: list[Memory]
    history: list[Memory]


class Conflict(Output):
    id: str
    old: Memory
    new: Memory


class Handoff(Output):
    task: str
    summary: str | None
    facts: list[Memory]
    status: str
    result: str | None


class SessionInfo(Output):
    summary: str | None
    handoff: Handoff | None


class Change(Output):
    seq: int
    op: str
    id: str


class Changes(Output):
    results: list[Change]
    next: int


class Forgotten(Output):
    facts: int
    episodes: int
    files: list[str] = Field(default_factory=list)
    """The user's own files that still hold the text. Engram does not edit them."""
    note: str = ""
    related: list[Memory] = Field(default_factory=list)
    """After forgetting by id, what stays: earlier versions, their sources, and what says much the same."""


class WorkCounts(Output):
    waiting: int
    done: int
    skipped: int
    failed: int


class Status(Output):
    ready: bool
    busy: bool
    facts: int
    episodes: int
    work: WorkCounts
    problems: list[str]

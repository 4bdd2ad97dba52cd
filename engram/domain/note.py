"""Text that must last but is no memory in itself, and is never searched."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from engram.base import clock
from engram.base.ids import derive_id
from engram.domain.text_fields import Label, UserText

NoteKind = Literal[
    "stable",  # by period: the block that its system prompt holds
    "told",  # by period, time and block: a copy of what a session was given
    "current_task",  # by scope and agent
    "next_step",  # by scope and agent
    "handoff_task",  # by child session, like the next two
    "handoff_summary",
    "handoff_result",
    "refused",  # by reason and wording: what a model wrote and our checks refused
]
RENDERINGS: tuple[NoteKind, ...] = ("stable", "told")
"""Copies of memories. Forgetting deletes a stable block, and empties lines of what was told."""
Why = Literal[
    "profile",
    "correction",
    "pinned",
    "upcoming",
    "matched",
    "entity",
    "important",
    "summary",
    "recent",
    "task",
    "handoff",
    "observation",
    "failure",
    "file",
    "conflict",
    "ignored",
]


class Reason(BaseModel):
    """Why a line is in a block."""

    line: int
    """Counted from 0."""
    why: Why
    ids: list[Label] = Field(default_factory=list)
    """What it rests on. The first is what it shows."""
    score: float | None = None
    """Of the search, if one found it."""


class Note(BaseModel):
    kind: NoteKind
    key: Label
    scope: Label
    text: UserText
    evidence: list[Label] = Field(default_factory=list)
    """Ids of the memories that it quotes or was derived from."""
    at: datetime = Field(default_factory=clock.now)
    reasons: list[Reason] = Field(default_factory=list)
    """For the lines of a block."""

    @property
    def id(self) -> str:
        return derive_id(self.kind, self.key)

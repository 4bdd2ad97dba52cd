"""Text that must last but is no memory in itself, and is never searched."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from engram.ids import derive_id
from engram.store.table import Table
from engram.store.where import Where, equals

NoteKind = Literal[
    "stable",  # by period: the block that its system prompt holds
    "told",  # by period, time and block: a copy of what a session was given
    "current_task",  # by scope and agent
    "next_step",  # by scope and agent
    "handoff_task",  # by child session, like the next two
    "handoff_summary",
    "handoff_result",
]

RENDERINGS: tuple[NoteKind, ...] = ("stable", "told")
"""Made from memories, and so dropped rather than mended."""


class Note(BaseModel):
    kind: NoteKind
    key: str
    scope: str
    text: str
    evidence: list[str] = Field(default_factory=list)
    """Ids of the memories that it quotes or was derived from."""
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def id(self) -> str:
        return derive_id(self.kind, self.key)


class Notes(Table):
    def select(self, where: Where | None) -> list[Note]:
        return [Note(**row) for row in self.columns(list(Note.model_fields), where).to_pylist()]

    def get(self, kind: NoteKind, key: str) -> Note | None:
        return next(iter(self.select(equals(kind=kind, key=key))), None)

    def put(self, notes: Iterable[Note]) -> None:
        self._upsert(list({note.id: {"id": note.id, **note.model_dump()} for note in notes}.values()))

"""What a piece of work decided. It is saved in the ledger, then applied; applying it again is harmless."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from engram.base.hook_names import Hook
from engram.domain.note import Note
from engram.domain.record import AnyRecord
from engram.domain.text_fields import text_fields
from engram.domain.vectors import Vector
from engram.model.fields import FactStatus

HandoffStatus = Literal["open", "completed", "failed", "abandoned"]


class NewWork(BaseModel):
    hook: Hook
    payload: dict[str, JsonValue]
    scope: str | None = None
    """Whose text the payload holds, so that forgetting can reach it."""
    thread: str | None = None
    """Work on one thread waits for that thread's earlier stages: see `engram.storage.ledger.work.STAGES`."""
    key: str | None = None
    """While work with this key waits, more of it is not added."""
    bulk: bool = False
    """Bulk work goes after live work."""
    weight: int = 1
    """Roughly how many texts it holds. A run takes a limited weight."""

    @classmethod
    def of(
        cls,
        hook: Hook,
        payload: BaseModel,
        *,
        scope: str | None = None,
        thread: str | None = None,
        key: str | None = None,
        bulk: bool = False,
        weight: int = 1,
    ) -> "NewWork":
        if scope is None and text_fields(type(payload)):
            raise TypeError(
                f"{type(payload).__name__} holds text. Give its `scope`, for forgetting to find it."
            )
        fields = payload.model_dump(mode="json", exclude_none=True)
        return cls(hook=hook, payload=fields, scope=scope, thread=thread, key=key, bulk=bulk, weight=weight)


class Edit(BaseModel):
    """A change to a stored record. None leaves a field alone, and a record that is gone is skipped."""

    id: str
    status: FactStatus | None = None
    text: str | None = None
    context: str | None = None
    importance: float | None = None
    entities: list[str] | None = None
    tags: list[str] | None = None
    said_at: datetime | None = None
    made_by: str | None = None
    in_log: bool | None = None
    also_supersedes: list[str] = Field(default_factory=list)


class Outcome(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, hide_input_in_errors=True)

    add: list[AnyRecord] = Field(default_factory=list)
    """A fact that is there already, by id or by wording, is strengthened by new `evidence` instead."""
    edit: list[Edit] = Field(default_factory=list)
    merge: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of (fact to keep, its duplicate): the first takes over the second's evidence and count."""
    remove: list[str] = Field(default_factory=list)
    conflicts: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of (old fact, new fact)."""
    resolved: dict[str, str] = Field(default_factory=dict)
    """What the user kept, by the conflict's id."""
    notes: list[Note] = Field(default_factory=list)
    marks: dict[str, str] = Field(default_factory=dict)
    """Values for `ledger.marks`, set when the work is done. Hashes and ids only, never text."""
    handoffs: dict[str, HandoffStatus] = Field(default_factory=dict)
    """New statuses, by the child's session key."""
    follow_on: list[NewWork] = Field(default_factory=list)
    skipped: str | None = None
    """A reason code, when there was nothing to do."""
    vectors: dict[str, Vector] = Field(default_factory=dict, exclude=True)
    """An outcome with vectors is not saved: it is computed again after a crash."""

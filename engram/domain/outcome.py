"""What a piece of work decided. It is saved in the ledger, then applied; applying it again is harmless."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from engram.base.hook_names import Hook
from engram.domain.note import Note
from engram.domain.record import AnyRecord, Shares
from engram.domain.text_fields import Holds, Label, UserText, text_fields
from engram.domain.vectors import Vector
from engram.model.fields import FactStatus

if TYPE_CHECKING:
    from engram.domain.payloads import Payload

HandoffStatus = Literal["open", "completed", "failed", "abandoned"]


class NewWork(BaseModel):
    hook: Hook
    payload: Annotated[dict[str, JsonValue], Holds.TEXT]
    scope: Label | None = None
    """Whose text the payload holds, so that forgetting can find it."""
    thread: Label | None = None
    """Work on one thread waits for that thread's earlier stages: see `engram.storage.ledger.work.STAGES`."""
    key: Label | None = None
    """While work with this key waits, more of it is not added."""
    bulk: bool = False
    """Bulk work goes after live work."""
    weight: int = 1
    """Roughly how many texts it holds. A run takes a limited weight."""

    @classmethod
    def of(
        cls,
        hook: Hook,
        payload: "Payload",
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

    id: Label
    status: FactStatus | None = None
    text: UserText | None = None
    context: UserText | None = None
    importance: float | None = None
    entities: list[UserText] | None = None
    tags: list[UserText] | None = None
    said_at: datetime | None = None
    made_by: Label | None = None
    in_log: bool | None = None
    pinned: bool | None = None
    happened_on: date | None = None
    expires_on: date | None = None
    """The status follows it: a day that has passed expires the fact, and a later one brings it back."""
    never_expires: bool = False
    """Clears `expires_on`."""
    project: Label | None = None
    no_project: bool = False
    shares: Shares | None = None
    also_supersedes: list[Label] = Field(default_factory=list)


class Outcome(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, hide_input_in_errors=True)

    add: list[AnyRecord] = Field(default_factory=list)
    """A fact that is there already, by id or by wording, is strengthened by new `evidence` instead."""
    edit: list[Edit] = Field(default_factory=list)
    merge: list[tuple[Label, Label]] = Field(default_factory=list)
    """Pairs of (fact to keep, its duplicate): the first takes over the second's evidence and count."""
    remove: list[Label] = Field(default_factory=list)
    conflicts: list[tuple[Label, Label]] = Field(default_factory=list)
    """Pairs of (old fact, new fact)."""
    resolved: dict[Label, Label] = Field(default_factory=dict)
    """What the user kept, by the conflict's id."""
    notes: list[Note] = Field(default_factory=list)
    refused: list[Note] = Field(default_factory=list, exclude=True)
    """What a model wrote and our checks refused. It is not saved with the rest, so a crash loses it."""
    marks: dict[Label, Label] = Field(default_factory=dict)
    """Values for `ledger.marks`, set when the work is done. Hashes and ids only, never text."""
    handoffs: dict[Label, HandoffStatus] = Field(default_factory=dict)
    """New statuses, by the child's session key."""
    follow_on: list[NewWork] = Field(default_factory=list)
    skipped: Label | None = None
    """A reason code, when there was nothing to do."""
    vectors: Annotated[dict[str, Vector], Holds.LABELS] = Field(default_factory=dict, exclude=True)
    """An outcome with vectors is not saved: it is computed again after a crash."""

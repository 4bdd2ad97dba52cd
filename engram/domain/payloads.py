"""What the work of the conversation hooks holds. Ingestion hooks define theirs beside their steps."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from engram.domain.outcome import HandoffStatus
from engram.domain.record import AnyRecord
from engram.domain.text_fields import LABEL_KEYS, Label, UserText, text_fields


class Payload(BaseModel):
    """Declare each string as `UserText` or `Label`."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if hidden := LABEL_KEYS.intersection(text_fields(cls)):
            raise TypeError(
                f"Forgetting would skip {cls.__name__}.{min(hidden)}. Rename it, or declare it a `Label`."
            )


class Capture(Payload):
    episodes: list[AnyRecord]


class Observe(Payload):
    """The messages of a period after `after`, up to and including `through`."""

    period: Label
    after: int
    through: int


class Summarize(Observe):
    """The range is what is left to observe; the summary is of the whole period."""


class Reflect(Payload):
    scope: Label
    agent: Label


class Enrich(Payload):
    ids: list[Label]
    vectors_only: bool = False


class DetectConflicts(Payload):
    ids: list[Label]
    doubtful: list[tuple[Label, Label]] = Field(default_factory=list)
    """Pairs of (old, new) that the rules let pass, for a model to look at."""


class LearnCorrection(Payload):
    episode: Label
    statement: UserText | None = None
    """This and the values are given when the observer's model found the correction."""
    wrong: UserText | None = None
    right: UserText | None = None
    is_change: bool = False
    """It says that something moved or ended. `episode` may then be a fact that was stored directly."""


class SessionStart(Payload):
    period: Label


class HandOff(Payload):
    child: Label
    task: UserText
    parent_period: Label | None = None


class MergeBack(Payload):
    period: Label
    status: HandoffStatus
    result: UserText | None = None


class Failure(Payload):
    """A failed call, and the id of the fact that counts its repeats."""

    id: Label
    tool: Label
    project: Label | None = None
    call: UserText
    message: UserText
    at: datetime


class ToolOutcome(Payload):
    """A tool's result, redacted and clipped, with the session that it ran in."""

    event: Label
    scope: Label
    agent: Label
    session: Label
    thread: Label
    failure: Failure
    """This result, or the earlier failure that it put right."""
    output: UserText = ""
    worked: UserText | None = None
    """For a success, its call."""
    steps: list[UserText] = Field(default_factory=list)
    """For a success, the last calls that changed something since the failure."""


class Maintain(Payload):
    pass

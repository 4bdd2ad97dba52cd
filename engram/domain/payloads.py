"""What the work of the conversation hooks holds. Ingestion hooks define theirs beside their steps."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from engram.domain.outcome import HandoffStatus
from engram.domain.record import Record


class Payload(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Capture(Payload):
    episodes: list[Record]


class Observe(Payload):
    """The messages of a period after `after`, up to and including `through`."""

    period: str
    after: int
    through: int


class Summarize(Observe):
    """The range is what is left to observe; the summary is of the whole period."""


class Reflect(Payload):
    scope: str
    agent: str


class Enrich(Payload):
    ids: list[str]
    vectors_only: bool = False


class DetectConflicts(Payload):
    ids: list[str]
    doubtful: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of (old, new) that the rules let pass, for a model to look at."""


class LearnCorrection(Payload):
    episode: str
    statement: str | None = None
    """This and the values are given when the observer's model found the correction."""
    wrong: str | None = None
    right: str | None = None


class SessionStart(Payload):
    period: str


class HandOff(Payload):
    child: str
    task: str
    parent_period: str | None = None


class MergeBack(Payload):
    period: str
    status: HandoffStatus
    result: str | None = None


class Failure(Payload):
    """A failed call, and the id of the fact that counts its repeats."""

    id: str
    tool: str
    project: str | None = None
    call: str
    message: str
    at: datetime


class ToolOutcome(Payload):
    """A tool's result, redacted and clipped, with the place where it ran."""

    event: str
    scope: str
    agent: str
    session: str
    thread: str
    failure: Failure
    """This result, or the earlier failure that it put right."""
    output: str = ""
    worked: str | None = None
    """For a success, its call."""
    steps: list[str] = Field(default_factory=list)
    """For a success, the last calls that changed something since the failure."""


class Maintain(Payload):
    pass

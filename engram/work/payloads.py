"""What the work of the conversation hooks holds. Ingestion hooks define theirs beside their steps."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

from engram.ledger.sessions import HandoffStatus
from engram.store.record import Record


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


class ToolOutcome(Payload):
    """A tool's result, redacted and clipped, with the place where it ran."""

    event: str
    scope: str
    agent: str
    project: str | None = None
    session: str
    thread: str
    at: datetime
    tool: str
    input: str
    ok: bool
    output: str


class Maintain(Payload):
    pass

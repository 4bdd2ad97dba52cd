"""What both extractors, rules and model, take and return."""

from dataclasses import dataclass, field
from datetime import date, datetime

from engram.domain.refusals import Refusal
from engram.model.fields import FactType, Priority, Role


@dataclass(frozen=True)
class Line:
    """One message of a conversation."""

    role: Role
    text: str
    said_at: datetime
    speaker: str | None = None
    is_new: bool = True
    """False for earlier lines, which are given for context only and yield no facts."""
    opening: str = ""
    """What its speaker began the conversation with, which may be long before the lines at hand."""
    in_project: bool = False


@dataclass(frozen=True)
class Draft:
    """A fact that is not stored yet."""

    text: str
    type: FactType
    line: int
    """Index of the line that supports it."""
    quote: str
    """The supporting words, exactly as that line has them."""
    priority: Priority = "medium"
    slot: str | None = None
    """For the profile: `name`, `language`, `style` or `ask_first`. A fact replaces older ones in its slot
    and below it, so `style/emoji` adds to the style, while `style` replaces all of it."""
    happened_on: date | None = None
    """The day that it is about: past for an event, ahead for a plan, and the first day of a range."""
    expires_on: date | None = None
    """The last day on which it holds. A plan has one, and so has a passing state."""
    replaces: tuple[str, ...] = ()
    """Ids of known facts that it says have changed or are over. `fact_life.may_replace` has the last word."""
    is_ending: bool = False
    """It only says that those are off, done or no longer so, and so lasts no longer than they would have."""
    repeats: str | None = None
    """The id of a known fact that it only says again."""
    entities: tuple[str, ...] = ()
    wrong: str | None = None
    """For a correction, the value that was wrong, as it was written."""
    right: str | None = None


@dataclass(frozen=True)
class Findings:
    made_by: str
    """`rules`, or the prompt and the model."""
    facts: list[Draft] = field(default_factory=list)
    current_task: str | None = None
    """Empty when the task has ended, and None when the lines say nothing of it."""
    next_step: str | None = None
    refused: list[Refusal] = field(default_factory=list)

"""One row of the `memories` table: a fact or an episode."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Final, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from engram.base import clock
from engram.base.ids import derive_id
from engram.domain.importance import current_importance
from engram.domain.project import project_name
from engram.domain.scope import Scope
from engram.domain.text_fields import Label, UserText, text_fields
from engram.model import Memory, Source
from engram.model.fields import FactStatus, FactType, Kind, Origin, Priority, Role, SourceKind

SUMMARY: Final = "session_summary"
"""The type of the fact that sums up a conversation."""
REFLECTION = "reflection"
"""The tag of a fact that `reflect` worded from others."""
WITHDRAWN = "withdrawn"
"""The tag of a superseded fact that should not have been learned. It says nothing against its message."""
UPDATE, ENDING = "update", "ending"
"""The tags of a fact that says that those in its `supersedes` have changed, or are over."""

Shares = dict[Label, tuple[datetime, list[Label]]]
"""By an import's record, the date that it gave, and digests of the notes and tags that it brought."""

_PUBLIC = set(Memory.model_fields) - {"importance"}
_OF_FACTS_ONLY = {
    *("type", "priority", "count", "tags", "entities", "supersedes"),
    *("happened_on", "expires_on", "superseded_on", "pinned"),
}

# Symbols stay, so that C and C++, or -5 and 5, are different statements.
_WORDS = re.compile(r"-?\d+(?:[.,:]\d+)*|[^\s.,;:!?\"'’“”()。，！？]+")


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, spacing or punctuation."""
    return derive_id(_WORDS.findall(unicodedata.normalize("NFKC", text).casefold()))


class Record(BaseModel):
    """The columns that both kinds share. Declare each string as `UserText` or `Label`."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    id: Label
    kind: Kind
    text: UserText
    context: UserText = ""
    """More words for the keyword index only, such as the neighbouring messages."""

    scope: Scope
    agent: Label
    agent_only: bool = False
    """Hidden from the user's other agents: summaries, the workspace and its identity."""
    project: Label | None = None
    sender: Label | None = None
    """The user who said it, as the host vouches. `speaker` is only a display name."""
    speaker: UserText | None = None
    origin: Origin
    said_at: datetime
    received_at: datetime = Field(default_factory=clock.now)

    source_kind: SourceKind
    session: Label | None = None
    message: Label | None = None
    record: Label | None = None
    url: UserText | None = None
    quote: UserText | None = None
    imported: bool = False
    """It came from a file or a bulk event, not from a live turn."""
    made_by: Label | None = None
    """The rule, or the prompt and model, that worded it."""

    thread: Label | None = None
    """The period or imported conversation that it belongs to."""
    seq: int = 0
    """An episode's place in its thread, counted from 1 without gaps."""
    role: Role | None = None

    type: FactType | None = None
    status: FactStatus = "active"
    importance: FiniteFloat = 0.5
    """Before decay."""
    priority: Priority = "medium"
    count: int = 1
    tags: list[UserText] = Field(default_factory=list)
    entities: list[UserText] = Field(default_factory=list)
    happened_on: date | None = None
    """The day that it is about, which lies ahead for a plan."""
    expires_on: date | None = None
    """The last day on which it is current, in the owner's time zone."""
    superseded_on: date | None = None
    """The day from which a superseded fact no longer held. Format 1 did not record it."""
    pinned: bool = False
    supersedes: list[Label] = Field(default_factory=list)
    evidence: list[Label] = Field(default_factory=list)
    """Ids of the episodes, facts or events that it was derived from. Forgetting follows these."""
    slot: Label | None = None
    """What it is the value of, such as `name`. A newer fact for the slot, or a parent slot, replaces it."""
    wrong: UserText | None = None
    """For a correction, the value that was wrong."""
    right: UserText | None = None
    in_log: bool = False
    """It is part of its agent's observation log."""
    shares: Shares | None = None
    """For a bookmark that several imports hold."""

    @property
    def is_summary(self) -> bool:
        return self.type == SUMMARY

    @property
    def is_correction(self) -> bool:
        return self.type == "correction" or bool(self.wrong)

    @property
    def is_current(self) -> bool:
        return self.status not in ("superseded", "expired")

    def same_person(self, other: "Record") -> bool:
        """Whether "I" means one person in both. Several named people can share a sender in an import."""
        names = {record.speaker for record in (self, other) if record.speaker != record.sender} - {None}
        return self.sender == other.sender and len(names) <= 1

    def cleaned_details(self, clean: Callable[[str], str | None]) -> dict[str, object]:
        """Its `DETAILS` after `clean`, as an update. A field that `clean` empties gets its default."""
        cleaned: dict[str, object] = {}
        for name in DETAILS:
            if isinstance(value := getattr(self, name), list):
                cleaned[name] = [rest for item in value if (rest := clean(item))]
            elif value and (name, value) != ("speaker", self.sender):  # That one is an id.
                cleaned[name] = clean(value) or Record.model_fields[name].default
        return cleaned

    def to_memory(self, score: float | None = None) -> Memory:
        """The public form, which takes the fields that it has by their names."""
        is_fact = self.kind == "fact"
        return Memory(
            **self.model_dump(include=_PUBLIC if is_fact else _PUBLIC - _OF_FACTS_ONLY, exclude={"project"}),
            project=project_name(self.project),
            source=Source(
                kind=self.source_kind, **self.model_dump(include=set(Source.model_fields) - {"kind"})
            ),
            score=score,
            importance=round(self.importance_now(), 3) if is_fact else None,
        )

    def importance_now(self) -> float:
        return current_importance(self.type, self.importance, clock.now() - self.said_at)


class Fact(Record):
    """One statement, or a summary, drawn from messages or files. `fact_life` has its rules."""

    kind: Literal["fact"] = "fact"


class Episode(Record):
    """One message as it was said, or one piece of a long one."""

    kind: Literal["episode"] = "episode"


def typed(record: Record) -> Record:
    """As the `Fact` or `Episode` that its `kind` says."""
    kind = Fact if record.kind == "fact" else Episode
    return record if isinstance(record, kind) else kind.model_construct(**dict(record))


AnyRecord = Annotated[Record, AfterValidator(typed)]
"""For a field that holds both kinds."""
unpack: Callable[[str], Record] = TypeAdapter(
    Annotated[Fact | Episode, Field(discriminator="kind")]
).validate_json
"""From a row's JSON."""

_OWN_RULES = ("text", "context", "url", "quote", "tags", "entities")
DETAILS = [name for name in text_fields(Record) if name not in _OWN_RULES]
"""The other text fields, and any new one. Forgetting cuts the forgotten sentences out of them."""

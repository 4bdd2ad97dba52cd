"""Bodies of the routes other than events."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from engram.base import limits
from engram.model.fields import Encodable, FactStatus, FactType, Input, Kind, Name, SourceKind, Tags, Text
from engram.model.session import OWNER, Message, Session

Statement = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.FACT_CHARS), Encodable
]
_Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 12, 31))]


class ContextRequest(Input):
    session: Session
    query: Text | None = None
    recent: list[Message] = Field(default_factory=list, max_length=limits.MESSAGES, fail_fast=True)
    tools: list[Name] = Field(default_factory=list, max_length=limits.RESULTS, fail_fast=True)
    max_chars: int | None = Field(default=None, ge=0)
    """A ceiling on both blocks together."""
    already_loaded: Tags = Field(default_factory=list)


class RecallRequest(Input):
    query: Annotated[Text, Field(min_length=1)]
    session: Session | None = None
    limit: int = Field(default=10, ge=1, le=limits.RESULTS)
    kinds: list[Kind] = Field(default=["fact", "episode"], min_length=1, max_length=2, fail_fast=True)
    history: bool = False
    as_of: date | None = None
    """The facts that were current on that day, and the messages said by then."""


class RememberRequest(Input):
    text: Statement
    session: Session | None = None
    type: FactType | None = None
    tags: Tags = Field(default_factory=list)
    pinned: bool = False
    expires_on: _Day | None = None


class EditRequest(Input):
    """What is left out stays as it is. Null clears `expires_on` or `project`."""

    session: Session | None = None
    text: Statement | None = None
    pinned: bool | None = None
    expires_on: _Day | None = None
    project: Name | None = None

    @model_validator(mode="after")
    def _some_change(self) -> Self:
        if (
            self.text is None
            and self.pinned is None
            and not self.model_fields_set & {"expires_on", "project"}
        ):
            raise ValueError("give at least one of text, pinned, expires_on and project")
        return self


class ScopeQuery(Input):
    user: Name = OWNER
    group: Name | None = None


class SessionQuery(ScopeQuery):
    agent: Name | None = None


class FactQuery(ScopeQuery):
    type: FactType | None = None
    status: FactStatus | None = None
    source: SourceKind | None = None
    record: Name | None = None
    entity: Name | None = None
    tag: Name | None = None
    limit: int = Field(default=100, ge=1, le=limits.RESULTS)
    cursor: Name | None = None


class EntityQuery(ScopeQuery):
    limit: int = Field(default=100, ge=1, le=limits.RESULTS)
    cursor: Name | None = None


class ResolveRequest(Input):
    session: Session | None = None
    keep: Literal["old", "new", "both"]


class ForgetRequest(Input):
    session: Session | None = None
    ids: list[Name] | None = Field(default=None, min_length=1, max_length=limits.RESULTS, fail_fast=True)
    matching: Statement | None = None
    record: Name | None = None
    all: bool = False

    @model_validator(mode="after")
    def _exactly_one_choice(self) -> Self:
        if sum(map(bool, (self.ids, self.matching, self.record, self.all))) != 1:
            raise ValueError("give exactly one of ids, matching, record and all")
        return self

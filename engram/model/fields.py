"""Field types that several models share."""

import re
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from engram.base import limits

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_FIELDS = 20


def _encodable(value: object) -> object:
    # JavaScript hosts cut strings in the middle of an emoji; that must not cost the whole turn.
    return _LONE_SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _in_utc(value: datetime) -> datetime:
    if not 1900 <= value.year <= 2200:
        raise ValueError("the year must be between 1900 and 2200")
    return value.replace(tzinfo=UTC) if value.tzinfo is None else value.astimezone(UTC)


Encodable = BeforeValidator(_encodable)
Name = Annotated[str, StringConstraints(min_length=1, max_length=limits.NAME_CHARS), Encodable]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_CHARS), Encodable]
Tags = Annotated[list[Name], Field(max_length=limits.TAGS, fail_fast=True)]
Time = Annotated[datetime, AfterValidator(_in_utc)]

Kind = Literal["fact", "episode"]
Role = Literal["user", "assistant"]
Origin = Literal["user", "agent", "external"]
FactType = Literal[
    "profile", "preference", "decision", "observation", "correction", "error", "insight", "session_summary"
]
FactStatus = Literal["active", "conflicting", "superseded", "expired"]
Priority = Literal["high", "medium", "low"]
SourceKind = Literal["conversation", "workspace", "research", "bookmark", "tool", "api"]


class Input(BaseModel):
    """What callers send. An unknown field is an error: a misspelt `group` would otherwise leak a scope.

    Each fault that is found costs time and memory, so give a list `fail_fast`.
    """

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _few_unknown_fields(cls, fields: object) -> object:
        if not isinstance(fields, dict) or len(fields) <= _MOST_FIELDS:
            return fields
        unknown = islice((name for name in fields if name not in cls.model_fields), _MOST_FIELDS)
        return {name: fields[name] for name in (*cls.model_fields, *unknown) if name in fields}


class Output(BaseModel):
    """What the service answers. Unknown fields are kept, so that old clients work with new services."""

    model_config = ConfigDict(extra="allow")

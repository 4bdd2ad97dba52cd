"""Declares which strings of a record or a payload are user text, which forgetting must search."""

from datetime import date, datetime
from enum import Enum
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel

from engram.domain.scope import Scope


class Holds(Enum):
    TEXT = "text"
    LABELS = "labels"
    UNDECLARED = "undeclared"
    """A plain `str`, or a type that could hold one. It counts as text, and fails a test."""


UserText = Annotated[str, Holds.TEXT]
"""What a person, an agent or a document said, or anything made from it."""
Label = Annotated[str, Holds.LABELS]
"""An id, or a name that says where something belongs."""

LABEL_KEYS = frozenset(
    """id kind type role origin status priority hook scope agent project user group channel sender session
    parent record thread key trigger reason tool made_by source_kind skipped marks handoffs at said_at
    received_at happened_on expires_on superseded_on shares ticket""".split()  # noqa: SIM905
)
"""Forgetting reads waiting work and spooled events as plain JSON, and leaves the strings of these keys."""
_WITHOUT_TEXT = (bool, int, float, date, datetime, NoneType, ...)


@cache
def declarations(model: type[BaseModel]) -> dict[str, set[Holds]]:
    """What each field holds, nested models included. The set is empty for one without strings."""
    return {name: _holds(field.annotation, field.metadata) for name, field in model.model_fields.items()}


def text_fields(model: type[BaseModel]) -> list[str]:
    return [name for name, holds in declarations(model).items() if holds - {Holds.LABELS}]


def _holds(annotation: Any, metadata: Any = ()) -> set[Holds]:
    if declared := {mark for mark in metadata if isinstance(mark, Holds)}:
        return declared
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _holds(arguments[0], arguments[1:])
    if origin is Literal or annotation is Scope:
        return set()
    if arguments:
        return set().union(*map(_holds, arguments))
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return set().union(*declarations(annotation).values())
    return set() if annotation in _WITHOUT_TEXT else {Holds.UNDECLARED}

"""The service's answers to `engram relearn`. The command imports this, so it is light."""

from typing import Literal

from pydantic import BaseModel, Field


class Item(BaseModel):
    id: str
    scope: str
    type: str
    """A fact's type, or `current_task`."""
    text: str


class Report(BaseModel):
    retire: list[Item] = Field(default_factory=list)
    add: list[Item] = Field(default_factory=list)
    restore: list[Item] = Field(default_factory=list)
    conversations: int = 0
    busy_conversations: int = 0
    """Left out, because they still have work to be done."""


class Update(BaseModel):
    """One line of the answer while a plan is made. The last has `plan` or `error`."""

    read: int = 0
    total: int = 0
    plan: str | None = None
    report: Report = Field(default_factory=Report)
    error: str | None = None


class Applying(BaseModel):
    state: Literal["done", "working", "held"]
    batches: int
    """How many are left."""
    problems: list[str]

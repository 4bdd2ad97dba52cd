"""What the rest of the code needs of a language model, and what a model needs of the ledger."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from pydantic import BaseModel

Reply = TypeVar("Reply", bound=BaseModel)


class LanguageModel(Protocol):
    @property
    def name(self) -> str: ...

    def ask(self, instructions: str, material: str, reply: type[Reply]) -> Reply:
        """One validated answer. Raises `Unavailable` or `BadReply`, with codes that start `model_`."""


@dataclass(frozen=True)
class ModelCall:
    hook: str
    model: str
    bulk: bool
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float
    error: str | None


class Meter(Protocol):
    def tokens_today(self, *, bulk_only: bool = False) -> int: ...

    def record_call(self, call: ModelCall) -> None: ...

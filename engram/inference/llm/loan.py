"""The models that a host lends. The loan is kept on disk, so that it outlives a restart of either side."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from engram.base import clock
from engram.base.errors import Unavailable
from engram.base.files import write_atomically
from engram.base.processes import is_running
from engram.domain.language_model import LanguageModel, Reply
from engram.inference.llm.gateway import Endpoint, Gateway

MODEL_NAME = "openai/openclaw"
PATIENCE_SECONDS = 3_600
"""How long work waits for a host that has stopped. After that, the rules do it."""
AWAY = "OpenClaw's gateway, which lends its model, is not running."


class LentModel(BaseModel):
    api_base: str = Field(pattern=r"^http://127\.0\.0\.1:\d+/[\w-]+$")
    api_key: str = Field(repr=False)


class Loan(BaseModel):
    pid: int = Field(gt=0)
    """Of the lender. Once it is gone, its port may be anybody's."""
    models: dict[str, LentModel]
    """By agent."""


class Loans:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._missed_at: float | None = None

    def accept(self, loan: Loan) -> None:
        if self._file:
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self._file, loan.model_dump_json())
        self._missed_at = None

    def current(self) -> Loan | None:
        """Read each time, because `engram uninstall openclaw` ends a loan by deleting it."""
        try:
            return Loan.model_validate_json(self._file.read_bytes()) if self._file else None
        except (FileNotFoundError, ValidationError):
            return None

    def model(self, gateway: Gateway, agent: str, *, hook: str, bulk: bool) -> LanguageModel | None:
        loan = self.current()
        if loan is None or agent not in loan.models:
            return None
        if is_running(loan.pid):
            lent = loan.models[agent]
            return _Borrowed(
                gateway.model(Endpoint(MODEL_NAME, lent.api_base, lent.api_key), hook=hook, bulk=bulk)
            )
        self._missed_at = self._missed_at or clock.timestamp()
        if clock.timestamp() - self._missed_at < PATIENCE_SECONDS:
            return _Borrowed(None)
        if self._file:
            self._file.unlink(missing_ok=True)  # Or every restart would begin the wait again.
        return None


@dataclass(frozen=True)
class _Borrowed:
    """Its failures point to OpenClaw, since none of the `llm` settings that they usually name is in use."""

    model: LanguageModel | None
    name: str = MODEL_NAME

    def ask(self, instructions: str, material: str, reply: type[Reply]) -> Reply:
        if self.model is None:
            raise Unavailable("model_away", f"{AWAY} Start it within the hour, or rules do the work.")
        try:
            return self.model.ask(instructions, material, reply)
        except Unavailable as error:
            if error.code in ("model_cap", "model_timeout"):
                raise
            message = (
                "OpenClaw could not call the model that it lends. Run `engram doctor`, or set `llm.model`."
            )
            raise Unavailable(error.code, message, error.lasting, error.retry_after) from None

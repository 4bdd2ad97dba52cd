"""The model endpoints that a host registers for its agents. They are kept on disk, to survive restarts."""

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
WAIT_SECONDS = 3_600
"""How long work waits for a host that has stopped. After that, the rules do it."""
GATEWAY_DOWN = "OpenClaw's gateway, which lends its model, is not running."


class HostEndpoint(BaseModel):
    api_base: str = Field(pattern=r"^http://127\.0\.0\.1:\d+/[\w-]+$")
    api_key: str = Field(repr=False)


class Registration(BaseModel):
    pid: int = Field(gt=0)
    """The host's process. Once it has exited, another program may be listening on its port."""
    models: dict[str, HostEndpoint]
    """By agent."""


class HostModels:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._missed_at: float | None = None

    def accept(self, registration: Registration) -> None:
        if self._file:
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self._file, registration.model_dump_json())
        self._missed_at = None

    def current(self) -> Registration | None:
        """Read each time, because `engram uninstall openclaw` deletes the file."""
        try:
            return Registration.model_validate_json(self._file.read_bytes()) if self._file else None
        except (FileNotFoundError, ValidationError):
            return None

    def model(self, gateway: Gateway, agent: str, *, hook: str, bulk: bool) -> LanguageModel | None:
        registration = self.current()
        if registration is None or agent not in registration.models:
            return None
        if is_running(registration.pid):
            endpoint = registration.models[agent]
            return _HostModel(
                gateway.model(Endpoint(MODEL_NAME, endpoint.api_base, endpoint.api_key), hook=hook, bulk=bulk)
            )
        self._missed_at = self._missed_at or clock.timestamp()
        if clock.timestamp() - self._missed_at < WAIT_SECONDS:
            return _HostModel(None)
        if self._file:
            self._file.unlink(missing_ok=True)  # Or every restart would begin the wait again.
        return None


@dataclass(frozen=True)
class _HostModel:
    """A model called through OpenClaw. Its errors name OpenClaw, since no `llm` setting applies."""

    model: LanguageModel | None
    name: str = MODEL_NAME

    def ask(self, instructions: str, material: str, reply: type[Reply]) -> Reply:
        if self.model is None:
            raise Unavailable("model_away", f"{GATEWAY_DOWN} Start it within the hour, or rules do the work.")
        try:
            return self.model.ask(instructions, material, reply)
        except Unavailable as error:
            if error.code in ("model_cap", "model_timeout"):
                raise
            message = (
                "OpenClaw could not call the model that it lends. Run `engram doctor`, or set `llm.model`."
            )
            raise Unavailable(error.code, message, error.persistent, error.retry_after) from None

"""Every setting, with its default. The docstrings become docs/settings.md."""

import re
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, field_validator
from tzlocal import get_localzone_name

from engram.base.hook_names import Hook

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


def _absolute(path: Path) -> Path:
    if not path.expanduser().is_absolute():
        raise ValueError("must be an absolute path, or start with ~")
    return path.expanduser()


UserPath = Annotated[Path, AfterValidator(_absolute)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True)


class OwnerSettings(Section):
    ids: list[str] = []
    """Senders, as `<channel>:<sender id>`, that mean the user `owner`. Adding one moves its memory."""
    timezone: str | None = None
    """An IANA name such as `Asia/Jakarta`, for "yesterday" and the daily cap. Unset: this machine's."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("must be an IANA time zone such as Europe/Berlin") from None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone or get_localzone_name() or "UTC")


class AgentSettings(Section):
    workspace: UserPath | None = None
    """The agent's folder, with `USER.md`, `MEMORY.md` and `memory/`."""
    enabled: bool = True
    """When false, nothing of this agent's is learned, and it is told nothing."""
    isolated: bool = False
    """When true, this agent shares only the user's profile with the others."""
    write_files: bool = True
    """Write `OBSERVATIONS.md` and `CURRENT_SESSION_MEMORY.md` into the workspace."""


class LlmSettings(Section):
    model: str | None = None
    """A LiteLLM model name. Unset: the host's model where it lends one, and otherwise none."""
    api_base: str | None = None
    """The model's address, where it is not the provider's usual one."""
    api_key: SecretStr | None = None
    """Unset: the provider's usual environment variable."""
    daily_token_cap: int = Field(default=200_000, ge=0)
    """Once it is spent, work that needs a model waits for the next day. Imports may use half."""
    use_host_model: bool = True
    """Borrow the model of the agent that had the conversation when `model` is unset."""
    timeout_seconds: float = Field(default=120, gt=0)
    """How long one call may take."""


class EmbeddingSettings(Section):
    model: str = DEFAULT_EMBEDDER
    """A Hugging Face name, a folder or a LiteLLM name. After a change, everything is embedded again."""
    api_base: str | None = None
    """A LiteLLM model's address, where it is not the provider's usual one."""
    api_key: SecretStr | None = None
    """Unset: the provider's usual environment variable."""


class RecallSettings(Section):
    rerank: str | None = None
    """A cross-encoder that reorders explicit recalls, such as `cross-encoder/ms-marco-MiniLM-L6-v2`."""


class HooksSettings(Section):
    disabled: list[Hook] = []
    """Deployments whose work is skipped, and whose part is left out of the context."""


class ContextSettings(Section):
    stable_chars: int = Field(default=24_000, ge=0)
    """Budget of the block for the system prompt."""
    recalled_chars: int = Field(default=4_000, ge=0)
    """Budget of the block for each turn."""


class SessionStartSettings(Section):
    paths: list[str] = ["MEMORY.md", "memory/continuity-test.md"]
    """Workspace files that the owner's private sessions start with."""
    recent_days: int = Field(default=2, ge=0)
    """How many days of `memory/YYYY-MM-DD*.md` they start with."""
    limit: int = Field(default=20, ge=0)
    """How many facts on the topic a session starts with."""


class ObserverSettings(Section):
    every_n_turns: int = Field(default=3, ge=1)
    """How often `observe` runs in a session."""
    messages: int = Field(default=20, ge=1)
    """How many messages it reads; those not yet observed are always read."""
    max_chars: int = Field(default=15_000, ge=500)
    """Ceiling of the observation log."""
    reflect_above_chars: int = Field(default=12_000, ge=200)
    """Size of the log at which `reflect` consolidates it."""
    model: str | None = None
    """A LiteLLM model for `observe` and `reflect`, in place of `llm.model`."""


class SessionEndSettings(Section):
    idle_minutes: float = Field(default=30, gt=0)
    """Silence after which a period ends and is summarised."""


class IngestSettings(Section):
    paths: list[UserPath] = []
    """Files and folders that are read on the schedule, beside the drop folders."""
    every_minutes: float = Field(default=5, gt=0)
    """How often those paths, the drop folders and the workspaces are checked."""
    fetch: bool = False
    """Read the pages behind bookmarks. When false, no page is requested unless `--fetch` asks."""
    allow_private: bool = False
    """Also fetch pages at private, loopback and link-local addresses, such as an intranet's."""


class PrefectSettings(Section):
    api_url: str | None = None
    """Your own Prefect server or Prefect Cloud workspace. Unset: the embedded server."""
    auth: SecretStr | None = None
    """`name:password` for your own server, or an API key for Prefect Cloud."""
    dask_address: str | None = None
    """A Dask scheduler that embeds bulk imports. Needs the `dask` extra."""

    @field_validator("api_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", url):
            raise ValueError("must be an address such as https://prefect.example/api, with no password in it")
        return url


class Settings(Section):
    owner: OwnerSettings = OwnerSettings()
    agents: dict[str, AgentSettings] = {}
    llm: LlmSettings = LlmSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    recall: RecallSettings = RecallSettings()
    hooks: HooksSettings = HooksSettings()
    context: ContextSettings = ContextSettings()
    session_start: SessionStartSettings = SessionStartSettings()
    observer: ObserverSettings = ObserverSettings()
    session_end: SessionEndSettings = SessionEndSettings()
    ingest: IngestSettings = IngestSettings()
    prefect: PrefectSettings = PrefectSettings()

    def agent(self, name: str) -> AgentSettings:
        return self.agents.get(name) or AgentSettings()

    def runs(self, hook: Hook) -> bool:
        return hook not in self.hooks.disabled

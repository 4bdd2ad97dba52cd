"""Every setting with its default, read from `config.toml` and the environment.

The docstrings of the fields become docs/settings.md.
"""

import difflib
import ipaddress
import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_origin
from zoneinfo import ZoneInfo

import tomlkit
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, SettingsConfigDict
from tzlocal import get_localzone_name

from engram.base.errors import BadInput
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.base.hook_names import Hook
from engram.base.remote import checked_url

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


def _absolute(path: Path) -> Path:
    if not path.expanduser().is_absolute():
        raise ValueError("must be an absolute path, or start with ~")
    return path.expanduser()


def _split(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return json.loads(value)
    return [item.strip() for item in value.split(",") if item.strip()]


Item = TypeVar("Item")
Items = Annotated[list[Item], BeforeValidator(_split)]
"""A list, which a variable gives as JSON or with commas."""
UserPath = Annotated[Path, AfterValidator(_absolute)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        lists = {name for name, field in cls.model_fields.items() if get_origin(field.annotation) is list}
        return {name: value for name, value in values.items() if value != "" or name in lists}


class OwnerSettings(Section):
    ids: Items[str] = []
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
    """When false, nothing of this agent's is learned, and it gets no context."""
    isolated: bool = False
    """When true, this agent shares only the user's profile with the others."""
    write_files: bool = True
    """Write `OBSERVATIONS.md` and `CURRENT_SESSION_MEMORY.md` into the workspace."""


class LlmSettings(Section):
    model: str | None = None
    """A LiteLLM model name. Unset: the host's model where it offers one, and otherwise none."""
    api_base: str | None = None
    """The model's address, where it is not the provider's usual one."""
    api_key: SecretStr | None = None
    """Unset: the provider's usual environment variable."""
    daily_token_cap: int = Field(default=200_000, ge=0)
    """Once it is spent, work that needs a model waits for the next day. Imports may use half."""
    use_host_model: bool = True
    """Use the model of the agent that had the conversation when `model` is unset."""
    timeout_seconds: float = Field(default=120, gt=0)
    """How long one call may take."""
    concurrent_calls: int = Field(default=4, ge=1, le=64)
    """How many calls may be under way at once. Set 1 for a server that answers one at a time."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None
    """How much a reasoning model thinks. Unset: as little as the model is known to allow."""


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
    disabled: Items[Hook] = []
    """Deployments whose work is skipped, and whose part is left out of the context."""


class ContextSettings(Section):
    stable_chars: int = Field(default=24_000, ge=0)
    """Budget of the block for the system prompt."""
    recalled_chars: int = Field(default=4_000, ge=0)
    """Budget of the block for each turn."""


class SessionStartSettings(Section):
    paths: Items[str] = ["MEMORY.md", "memory/continuity-test.md"]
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
    api_base: str | None = None
    """That model's address. With this and `api_key` unset, a model of `llm.model`'s provider uses `llm`'s."""
    api_key: SecretStr | None = None
    """That model's key. Unset, and not shared with `llm`: the provider's usual environment variable."""


class LearningSettings(Section):
    ignore: Items[str] = []
    """Topics in plain words, such as `salary`, that are neither learned nor put into the context."""
    keep: Items[str] = []
    """Topics in plain words on which more is learned, and with a high priority."""


class SessionEndSettings(Section):
    idle_minutes: float = Field(default=30, gt=0)
    """Silence after which a period ends and is summarised."""


class IngestSettings(Section):
    paths: Items[UserPath] = []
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


class ServiceSettings(Section):
    host: str = "127.0.0.1"
    """The IP address to listen on, or `0.0.0.0` for all. Beyond loopback it needs `public_url`."""
    public_url: Annotated[str, AfterValidator(checked_url)] | None = None
    """The `https://` address that other machines use: a proxy's, or the service's own."""
    certificate_file: UserPath | None = None
    """A PEM certificate with its chain, for TLS without a proxy."""
    key_file: UserPath | None = None
    """Its private key, with no password. Unset: the key is in `certificate_file`."""

    @field_validator("host")
    @classmethod
    def _ip_address(cls, host: str) -> str:
        try:
            return str(ipaddress.ip_address("127.0.0.1" if host == "localhost" else host))
        except ValueError:
            raise ValueError("must be an IP address such as 0.0.0.0") from None

    @model_validator(mode="after")
    def _only_behind_tls(self) -> Self:
        if not ipaddress.ip_address(self.host).is_loopback and not str(self.public_url).startswith("https:"):
            raise ValueError("a host beyond loopback needs TLS, and a public_url that starts with https://")
        if self.key_file and not self.certificate_file:
            raise ValueError("key_file needs certificate_file")
        return self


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
    learning: LearningSettings = LearningSettings()
    session_end: SessionEndSettings = SessionEndSettings()
    ingest: IngestSettings = IngestSettings()
    service: ServiceSettings = ServiceSettings()
    prefect: PrefectSettings = PrefectSettings()

    def agent(self, name: str) -> AgentSettings:
        return self.agents.get(name) or AgentSettings()

    def runs(self, hook: Hook) -> bool:
        return hook not in self.hooks.disabled


class _WithVariables(Settings, BaseSettings):
    """The values that it is given, overridden by the `ENGRAM_<SECTION>__<KEY>` variables."""

    model_config = SettingsConfigDict(env_prefix="ENGRAM_", env_nested_delimiter="__", enable_decoding=False)

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        variables = sources["env_settings"]
        # A variable that names no key, such as ENGRAM_OWNER, is not a setting.
        variables.env_vars = {name: text for name, text in variables.env_vars.items() if "__" in name}
        return variables, sources["init_settings"]


def load_settings(home: Home, *, environment: bool = True) -> Settings:
    values = tomllib.loads(_read(home))
    if not environment:
        return _validate(home, Settings, values)
    # pydantic-settings would pass over a misspelt section in silence.
    sections: dict[str, Any] = {
        found[1].lower(): {} for name in os.environ if (found := re.match("ENGRAM_(.+?)__", name))
    }
    return _validate(home, _WithVariables, sections | values)


def change_settings(home: Home, changes: Mapping[tuple[str, ...], object]) -> None:
    """Set keys in `config.toml`, keeping its comments. None removes a key. It applies at the next start."""
    document = tomlkit.parse(_read(home))
    for (*sections, key), value in changes.items():
        table: Any = document
        for name in sections:
            if not isinstance(table.get(name), dict):
                table[name] = {}
            table = table[name]
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
    text = tomlkit.dumps(document)
    _validate(home, Settings, tomllib.loads(text))
    home.create()
    write_atomically(home.config, text)


def _read(home: Home) -> str:
    """The file's text, which is valid TOML."""
    try:
        text = home.config.read_text(encoding="utf-8-sig") if home.config.exists() else ""
        tomllib.loads(text)
    except UnicodeDecodeError:
        raise BadInput(f"{home.config} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{home.config} is not valid TOML: {error}. Correct that line.") from None
    return text


def _validate(home: Home, model: type[Settings], values: dict[str, Any]) -> Settings:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = " ".join(map(_explain, error.errors()))
        raise BadInput(f"{problems} Correct it in {home.config} or in its ENGRAM_ variable.") from None


def _explain(problem: ErrorDetails) -> str:
    path = [str(part) for part in problem["loc"]]
    name = ".".join(path)
    if problem["type"] != "extra_forbidden":
        return f"The setting {name} is wrong: {problem['msg'].removeprefix('Value error, ')}."
    section: Any = Settings
    if len(path) > 1:
        section = AgentSettings if path[0] == "agents" else Settings.model_fields[path[0]].annotation
    if close := difflib.get_close_matches(path[-1], section.model_fields, n=1):
        return f"There is no setting {name}; did you mean {'.'.join([*path[:-1], close[0]])}?"
    return f"There is no setting {name}; the choices are {', '.join(section.model_fields)}."

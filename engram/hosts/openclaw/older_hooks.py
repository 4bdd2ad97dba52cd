"""Taking over the options of the hooks that Engram replaces."""

from collections.abc import Iterator

from engram.hosts.openclaw.command import REJECTED_KEY, Config

_START = "hooks.internal.entries.session-start-memory"
_OBSERVER = "hooks.internal.entries.observational-memory"
_SETTINGS = {
    f"{_START}.paths": ("session_start", "paths"),
    f"{_START}.recentDays": ("session_start", "recent_days"),
    f"{_OBSERVER}.messages": ("observer", "messages"),
    f"{_OBSERVER}.triggerEveryNTurns": ("observer", "every_n_turns"),
    f"{_OBSERVER}.maxObservationsChars": ("observer", "max_chars"),
    f"{_OBSERVER}.reflectorThresholdChars": ("observer", "reflect_above_chars"),
}
_HOOKS = {_START: ["session-start"], _OBSERVER: ["observe", "reflect"], REJECTED_KEY: ["observe", "reflect"]}
_LITELLM_PROVIDERS = {"google": "gemini", "google-vertex": "vertex_ai", "amazon-bedrock": "bedrock"}


def older_options(config: Config) -> Iterator[tuple[str, tuple[str, ...], object]]:
    """Each option that is set, as (its name, Engram's setting, the value)."""
    sections = {name: value if isinstance(value := config.get(name), dict) else {} for name in _HOOKS}
    for option, setting in _SETTINGS.items():
        section, _, key = option.rpartition(".")
        if (value := sections[section].get(key)) is not None:
            yield option, setting, value
    if off := [name for name, section in sections.items() if section.get("enabled") is False]:
        hooks = sorted({hook for name in off for hook in _HOOKS[name]})
        yield ", ".join(f"{name}.enabled" for name in off), ("hooks", "disabled"), hooks
    if model := sections[REJECTED_KEY].get("model"):
        yield (
            f"{REJECTED_KEY}.model",
            ("observer", "model"),
            _litellm_name(sections[REJECTED_KEY].get("provider"), model),
        )


def _litellm_name(provider: object, model: object) -> str:
    name = str(model) if not provider or str(model).startswith(f"{provider}/") else f"{provider}/{model}"
    head, slash, tail = name.partition("/")
    return f"{_LITELLM_PROVIDERS.get(head, head)}{slash}{tail}"

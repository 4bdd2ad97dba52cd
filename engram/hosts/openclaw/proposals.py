"""The settings that OpenClaw's config suggests. What the user has set in Engram is never overwritten."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from engram.hosts.dialog import Dialog
from engram.hosts.openclaw.command import Agent, Config
from engram.hosts.openclaw.older_hooks import older_options
from engram.settings import Settings

Changes = dict[tuple[str, ...], object]


def propose_settings(settings: Settings, config: Config, agents: Sequence[Agent], dialog: Dialog) -> Changes:
    return {
        **_agents(settings, agents, dialog),
        **_owner_ids(settings, config, dialog),
        **_time_zone(settings, config, dialog),
        **_older_hooks(settings, config, dialog),
    }


def owner_candidates(config: Config) -> tuple[list[str], list[str]]:
    """OpenClaw's owners, and the senders that its channels let in."""
    owners = [str(entry) for entry in config.get("commands.ownerAllowFrom") or []]
    allowed = [
        str(entry) if str(entry).startswith(f"{channel}:") else f"{channel}:{entry}"
        for channel, section in (config.get("channels") or {}).items()
        if isinstance(section, dict)
        for entry in section.get("allowFrom") or []
    ]
    return _senders(owners), _senders(allowed)


def _senders(entries: list[str]) -> list[str]:
    names = (entry.replace(":user:", ":", 1) for entry in entries)
    return list(dict.fromkeys(name for name in names if ":" in name and "*" not in name))


def _agents(settings: Settings, agents: Sequence[Agent], dialog: Dialog) -> Changes:
    changes: Changes = {}
    first = max(agents, key=lambda agent: (agent.is_default, agent.id == "main"), default=None)
    for agent in agents:
        known = settings.agent(agent.id)
        if known.workspace is None:
            question = f"Learn from agent {agent.id}'s notes in {agent.workspace}, and keep its log there?"
            if dialog.confirm(question, default=True):
                changes["agents", agent.id, "workspace"] = str(agent.workspace)
            elif agent.id not in settings.agents:
                changes["agents", agent.id, "enabled"] = True  # So that `doctor` knows it was set up.
        if first and agent != first and "isolated" not in known.model_fields_set:
            question = (
                f"Share memory between {agent.id} and {first.id}? Otherwise they share only your profile."
            )
            changes["agents", agent.id, "isolated"] = not dialog.confirm(question, default=False)
    return changes


def _owner_ids(settings: Settings, config: Config, dialog: Dialog) -> Changes:
    if "ids" in settings.owner.model_fields_set:
        return {}
    owners, allowed = owner_candidates(config)
    # Several owners can be several people, and being let in makes nobody the owner.
    ids = [
        sender
        for sender in owners or allowed
        if dialog.confirm(f"Is {sender} you? It will see your private memory.", default=len(owners) == 1)
    ]
    if (owners or allowed) and not ids:
        dialog.say(
            "No chat sender counts as you, so each has a memory of their own. "
            "Add yours to `owner.ids` in Engram's config.toml, and its memory moves to you."
        )
    return {("owner", "ids"): ids} if ids else {}


def _time_zone(settings: Settings, config: Config, dialog: Dialog) -> Changes:
    if settings.owner.timezone:
        return {}
    path, configured = ("owner", "timezone"), config.get("agents.defaults.userTimezone")
    proposed = configured if configured and _is_valid(path, configured) else settings.owner.zone.key
    while not _is_valid(path, zone := dialog.ask("Your time zone", default=proposed)):
        dialog.say("That is not a time zone. Give an IANA name such as Europe/Berlin.")
    return {path: zone}


def _older_hooks(settings: Settings, config: Config, dialog: Dialog) -> Changes:
    changes: Changes = {}
    for option, path, value in older_options(config):
        section: BaseModel = getattr(settings, path[0])
        name = ".".join(path)
        if path[1] in section.model_fields_set:
            continue
        if not _is_valid(path, value):
            dialog.say(f"Left {option} behind: its value does not suit {name}.")
            continue
        changes[path] = value
        dialog.say(f"Took over {option} as {name} = {value}.")
        if name == "observer.model":
            dialog.say("Engram calls that model itself, so it needs the provider's key or `llm.api_key`.")
    return changes


def _is_valid(path: tuple[str, ...], value: Any) -> bool:
    try:
        Settings.model_validate({path[0]: {path[1]: value}})
    except ValidationError:
        return False
    return True

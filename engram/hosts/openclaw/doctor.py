"""Checks of the chain from OpenClaw's config to the last captured turn."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from engram.base import clock
from engram.base.errors import EngramError
from engram.base.home import Home
from engram.base.processes import is_running
from engram.hosts.checks import Check, failed, from_message, passed, warning
from engram.hosts.openclaw import bundle
from engram.hosts.openclaw.bundle import ENTRY, PLUGIN_ID
from engram.hosts.openclaw.command import REJECTED_KEY, Agent, Config, OpenClaw
from engram.hosts.openclaw.install import GRANT_ACCESS, GRANT_MODELS, install_record
from engram.hosts.openclaw.proposals import owner_candidates
from engram.model.session import OWNER
from engram.settings import Settings

_INSTALL = "engram install openclaw"
_RESTART = "openclaw gateway restart"
_NEEDED_HOOKS = {"before_prompt_build", "agent_end"}
_LONGEST_TURN_SECONDS = 15 * 60


def check_openclaw(home: Home, settings: Settings) -> Iterator[Check]:
    is_installed = bundle.plugin_folder(home).exists()
    if not is_installed and shutil.which("openclaw") is None:
        return
    try:
        config = OpenClaw().config()
        if not is_installed and config.get(ENTRY) is None:
            yield warning("OpenClaw", "OpenClaw is on this machine, without Engram's plugin.", _INSTALL)
        elif not config.is_valid:
            yield failed("OpenClaw", f"OpenClaw rejects {REJECTED_KEY} in {config.path}.", _INSTALL)
        else:
            yield passed("OpenClaw", f"Version {config.openclaw.version}, with {config.path}.")
            yield from _chain(home, settings, config)
    except EngramError as error:
        yield from_message("OpenClaw", str(error), "failed" if is_installed else "warning")


def _chain(home: Home, settings: Settings, config: Config) -> Iterator[Check]:
    state = bundle.plugin_state(home)
    agents = config.openclaw.agents()
    permission = _permission(config)
    yield _plugin(home, config, expect_hooks=permission.result == "ok")
    yield permission
    yield _gateway(home, state)
    if settings.llm.use_host_model and not settings.llm.model:
        yield _model_access(config, agents)
    if unknown := [agent.id for agent in agents if agent.id not in settings.agents]:
        yield warning(
            "Agents", f"Not set up, and sharing all of your memory: {', '.join(unknown)}.", _INSTALL
        )
    yield _owner(home, settings, config, state)
    yield from _shared_sessions(settings, config, state)
    yield _last_turn(home, state, agents)


def _plugin(home: Home, config: Config, *, expect_hooks: bool) -> Check:
    name = "Plugin"
    if config.get("plugins.enabled") is False:
        return failed(name, "OpenClaw's plugins are turned off.", "openclaw config set plugins.enabled true")
    if PLUGIN_ID in (config.get("plugins.deny") or []):
        return failed(
            name, "The plugin is on OpenClaw's deny list.", f"Remove it from plugins.deny in {config.path}"
        )
    if not bundle.is_current(home):
        return failed(name, "The plugin is missing, or from another version of Engram.", _INSTALL)
    report = config.openclaw.ask("plugins", "inspect", PLUGIN_ID, "--runtime")
    plugin = report.get("plugin") or {}
    if plugin and not plugin.get("enabled"):
        return failed(name, "The plugin is disabled.", f"openclaw plugins enable {PLUGIN_ID}")
    if plugin.get("status") != "loaded":
        return failed(
            name, f"OpenClaw does not load it: {plugin.get('error') or 'it is not listed'}.", _INSTALL
        )
    missing = _NEEDED_HOOKS - {hook.get("name") for hook in report.get("typedHooks", [])}
    if missing and expect_hooks:
        detail = f"OpenClaw drops its hooks {', '.join(sorted(missing))}."
        return failed(name, detail, f"openclaw plugins inspect {PLUGIN_ID} --runtime")
    return passed(name, "Loaded and current.")


def _permission(config: Config) -> Check:
    hooks = config.get(f"{ENTRY}.hooks") or {}
    if hooks.get("allowConversationAccess") is not True:
        detail = "The plugin has no access to conversations, so nothing is captured or injected."
        return failed("Permission", detail, f"{GRANT_ACCESS} && {_RESTART}")
    if hooks.get("allowPromptInjection") is False:
        fix = f"openclaw config set {ENTRY}.hooks.allowPromptInjection true && {_RESTART}"
        return failed("Permission", "The plugin may not add memory to prompts.", fix)
    return passed("Permission", "The plugin may read conversations and add to prompts.")


def _gateway(home: Home, state: dict[str, Any]) -> Check:
    gateway = state.get("gateway") or {}
    if "pid" not in gateway or not is_running(gateway["pid"]):
        return failed("Gateway", "No running gateway has loaded the plugin.", _RESTART)
    if gateway.get("version") != bundle.plugin_version(home):
        return failed("Gateway", "The gateway runs an earlier version of the plugin.", _RESTART)
    return passed("Gateway", f"Running the plugin, as process {gateway['pid']}.")


def _model_access(config: Config, agents: Sequence[Agent]) -> Check:
    if config.get(f"{ENTRY}.llm.allowAgentIdOverride") is not True:
        return failed("Lent model", "The plugin may not call each agent's model.", GRANT_MODELS)
    return passed(
        "Lent model", ", ".join(f"{agent.id} lends {agent.model or 'its default'}" for agent in agents) + "."
    )


def _speakers(state: dict[str, Any]) -> dict[str, list[dict[str, str]]]:
    return {
        key: [entry["session"] for entry in entries] for key, entries in state.get("speakers", {}).items()
    }


def _owner(home: Home, settings: Settings, config: Config, state: dict[str, Any]) -> Check:
    if settings.owner.ids:
        return passed("Owner", f"Local use, and {', '.join(settings.owner.ids)}.")
    owners, allowed = owner_candidates(config)
    seen = [session["user"] for sessions in _speakers(state).values() for session in sessions]
    senders = [sender for sender in dict.fromkeys([*owners, *allowed, *seen]) if sender != OWNER]
    if not senders:
        return passed("Owner", "Local use only.")
    detail = (
        f"No chat sender counts as you, so chats do not see your memory. Senders: {', '.join(senders[:10])}."
    )
    fix = f'Put yours under [owner] in {home.config}, as in ids = ["{senders[0]}"]'
    return warning("Owner", detail, f"{fix}, then: engram stop && engram start")


def _shared_sessions(settings: Settings, config: Config, state: dict[str, Any]) -> Iterator[Check]:
    """Engram keeps their memories apart, but the host shows each of them the session's whole history."""
    name, owner_ids = "Shared sessions", {OWNER, *settings.owner.ids}
    sessions = _speakers(state).values()
    seen = [entry["user"] for entries in sessions for entry in entries if not entry.get("group")]
    people = {OWNER if user in owner_ids else user for user in [*owner_candidates(config)[1], *seen]}
    scopes = [
        config.get("session") or {},
        *(rule.get("session") or {} for rule in config.get("bindings") or []),
    ]
    leak = "so what the agent says to one is in the history of all."
    found = []
    if len(people) > 1 and scopes[0].get("dmScope", "main") == "main":
        detail = f"{', '.join(sorted(people)[:10])} share one OpenClaw session, {leak}"
        found.append(warning(name, detail, "openclaw config set session.dmScope per-channel-peer"))
    if any(scope.get("groupScope") == "main" for scope in scopes):
        fix = "openclaw config set session.groupScope per-group, and likewise in any binding that sets it"
        found.append(warning(name, f"Groups share the main OpenClaw session, {leak}", fix))
    yield from found or [passed(name, "No two senders or groups share an OpenClaw session.")]


def _last_turn(home: Home, state: dict[str, Any], agents: Sequence[Agent]) -> Check:
    captured = state.get("lastTurnAt", 0) / 1000
    spoken = max(map(_last_interaction, agents), default=0)
    detail = f"Captured {_ago(captured)}." if captured else "None has been captured yet."
    since = max(captured, install_record(home).get("at", 0))
    if since + _LONGEST_TURN_SECONDS < spoken:
        detail += f" OpenClaw last heard from someone {_ago(spoken)}, so capture may have stopped."
        return warning("Last turn", detail, f"{_RESTART}, send a message, and run `engram doctor` again")
    if not captured:
        return warning("Last turn", detail, "Send the agent a message, and run `engram doctor` again")
    return passed("Last turn", detail)


def _last_interaction(agent: Agent) -> float:
    """Zero when unknown: OpenClaw's schema is its own, and changes."""
    database = agent.folder / "openclaw-agent.sqlite"
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection,
    ):
        query = "SELECT max(last_interaction_at) FROM session_nodes WHERE session_key NOT LIKE '%:cron:%'"
        return float(connection.execute(query).fetchone()[0] or 0) / 1000
    return 0


def _ago(moment: float) -> str:
    minutes = int(clock.timestamp() - moment) // 60
    for size, unit in ((24 * 60, "days"), (60, "hours"), (1, "minutes")):
        if minutes >= 2 * size:
            return f"{minutes // size} {unit} ago"
    return "just now"

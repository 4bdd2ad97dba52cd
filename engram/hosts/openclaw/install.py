"""Adding the plugin to OpenClaw, and taking it out again."""

import copy
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engram.base import clock
from engram.base.errors import BadInput
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.hosts import autostart
from engram.hosts.dialog import Dialog
from engram.hosts.openclaw import bundle
from engram.hosts.openclaw.bundle import ENTRY, PLUGIN_ID
from engram.hosts.openclaw.command import REJECTED_KEY, Agent, Config, OpenClaw
from engram.hosts.openclaw.proposals import propose_settings
from engram.settings import Settings, change_settings, load_settings

GRANT_ACCESS = f"openclaw config set {ENTRY}.hooks.allowConversationAccess true"
GRANT_MODELS = f"openclaw config set {ENTRY}.llm.allowAgentIdOverride true"


@dataclass(frozen=True)
class Installed:
    agents: list[Agent]
    settings_changed: bool
    is_first: bool


def install(home: Home, dialog: Dialog) -> Installed:
    """If it raises, OpenClaw's config and Engram's settings are as they were."""
    settings = load_settings(home)
    openclaw = OpenClaw()
    dialog.say(f"Found OpenClaw {openclaw.version}. Its commands take a few seconds each.")
    original = openclaw.config()
    is_first = not _record_file(home).exists()
    with _backed_up(original.path, dialog), _removed_on_failure(bundle.plugin_folder(home)):
        config = original if original.is_valid else _without_rejected_key(original, dialog)
        agents = openclaw.agents()
        changes = propose_settings(settings, original, agents, dialog)
        _add_plugin(home, config, dialog)
        _grant(config, settings, dialog)
        if changes:
            change_settings(home, changes)
    added = [path[1] for path in changes if path[-1] == "workspace"]
    note_install(home, workspaces=sorted({*install_record(home).get("workspaces", []), *added}))
    return Installed(agents, bool(changes), is_first)


def uninstall(home: Home, dialog: Dialog) -> None:
    """The memory stays, and so do the settings that say who may see it."""
    openclaw = OpenClaw()
    config = openclaw.config()
    with _backed_up(config.path, dialog):
        if _is_linked(home, config):
            openclaw.run("plugins", "uninstall", PLUGIN_ID, "--force")
        if _is_linked(home, config) or config.get(ENTRY) is not None:
            # OpenClaw's own uninstall leaves `enabled: false` behind.
            openclaw.patch({"plugins": {"entries": {PLUGIN_ID: None}}})
    if workspaces := install_record(home).get("workspaces"):
        change_settings(home, {("agents", agent, "workspace"): None for agent in workspaces})
        dialog.say(
            "OBSERVATIONS.md and CURRENT_SESSION_MEMORY.md stay in the workspaces until you delete them."
        )
    if install_record(home).get("autostart") and dialog.confirm(
        "Stop starting Engram at login?", default=True
    ):
        dialog.say(autostart.uninstall(home))
    shutil.rmtree(bundle.openclaw_folder(home), ignore_errors=True)
    dialog.say("The plugin is out of OpenClaw, and the memory stays. Now run `openclaw gateway restart`.")


def install_record(home: Home) -> dict[str, Any]:
    """What the installer added, so that `uninstall` removes that and no more."""
    return bundle.read_object(_record_file(home))


def note_install(home: Home, **added: object) -> None:
    record = {"at": clock.now().timestamp(), **install_record(home), **added}
    write_atomically(_record_file(home), json.dumps(record))


def _record_file(home: Home) -> Path:
    return bundle.openclaw_folder(home) / "install.json"


@contextmanager
def _backed_up(path: Path, dialog: Dialog) -> Iterator[None]:
    """The copy is kept only if the config changed, and is put back if anything fails."""
    before = path.read_bytes()
    backup = path.with_name(f"{path.name}.engram-{clock.now():%Y%m%d-%H%M%S}.bak")
    write_atomically(backup, before.decode())
    try:
        yield
    except BaseException:
        if path.read_bytes() != before:
            backup.replace(path.resolve())
        raise
    finally:
        if path.read_bytes() == before:
            backup.unlink(missing_ok=True)
    if backup.exists():
        dialog.say(f"OpenClaw rewrites its config without comments. The earlier one is in {backup}.")


@contextmanager
def _removed_on_failure(folder: Path) -> Iterator[None]:
    is_new = not folder.exists()
    try:
        yield
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def _without_rejected_key(config: Config, dialog: Dialog) -> Config:
    """The one change that is made directly: while the key is there, OpenClaw's commands refuse to run."""
    dialog.say(
        f"OpenClaw {config.openclaw.version} rejects {REJECTED_KEY}, and does not run while it is set."
    )
    if not dialog.confirm("Move its options to Engram and remove it?", default=True):
        raise BadInput(f"Nothing was changed. Remove {REJECTED_KEY} from {config.path}, then try again.")
    written = copy.deepcopy(config.written)
    del written["agents"]["defaults"]["observationalMemory"]
    write_atomically(config.path.resolve(), json.dumps(written, indent=2, ensure_ascii=False) + "\n")
    return replace(config, written=written, is_valid=True)


def _is_linked(home: Home, config: Config) -> bool:
    folder = bundle.plugin_folder(home).resolve()
    return any(Path(path).expanduser().resolve() == folder for path in config.get("plugins.load.paths") or [])


def _add_plugin(home: Home, config: Config, dialog: Dialog) -> None:
    if bundle.is_current(home) and _is_linked(home, config):
        dialog.say("The plugin is installed and current.")
        return
    bundle.write_plugin(home)
    folder = str(bundle.plugin_folder(home))
    config.openclaw.run("plugins", "install", "--link", folder, "--force", "--accept-capabilities")
    dialog.say(f"Installed the plugin from {folder}.")


def _grant(config: Config, settings: Settings, dialog: Dialog) -> None:
    entry = config.get(ENTRY) or {}
    changes: dict[str, Any] = {"enabled": True} if entry.get("enabled") is False else {}
    access = entry.get("hooks", {}).get("allowConversationAccess")
    if access is False:
        dialog.say(
            "Your config denies the plugin access to conversations. That stays, so nothing is remembered "
            f"until you run `{GRANT_ACCESS}`."
        )
    else:
        dialog.say("The plugin has access to your agents' conversations, which it needs to remember them.")
    if access is None:
        changes["hooks"] = {"allowConversationAccess": True}
    if entry.get("llm", {}).get("allowAgentIdOverride") is None:
        changes["llm"] = {"allowAgentIdOverride": True}
    if settings.llm.use_host_model and not settings.llm.model:
        dialog.say(
            "Engram will borrow each agent's model to learn from its conversations. That spends your tokens, "
            f"at most {settings.llm.daily_token_cap:,} a day. To turn it off, set `use_host_model = false` "
            "under [llm] in Engram's config.toml."
        )
    if changes:
        config.openclaw.patch({"plugins": {"entries": {PLUGIN_ID: changes}}})

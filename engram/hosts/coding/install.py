"""Connecting a coding agent, disconnecting it, and checking it."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from engram.base.errors import BadInput
from engram.base.home import Home
from engram.base.launch import engram_command
from engram.base.remote import Remote
from engram.hosts import link
from engram.hosts.checks import Check, failed, passed
from engram.hosts.coding.agents import CodingAgent
from engram.hosts.coding.hooks_file import HooksFile
from engram.hosts.coding.payloads import value_at
from engram.hosts.dialog import Dialog
from engram.inference.llm.agent_models import AGENT_CALLS, AgentModels
from engram.settings import Settings, load_settings


@dataclass(frozen=True)
class CodingAdapter:
    agent: CodingAgent

    def install(self, home: Home, dialog: Dialog) -> None:
        agent, file = self.agent, HooksFile(self.agent)
        if changed := file.add_ours(home, dialog):
            dialog.say(f"Added Engram's hooks to {file.path}. They run from {agent.title}'s next session.")
        else:
            dialog.say(f"The hooks in {file.path} are current.")
        if fix := _switched_off(file):
            dialog.say(f"All of {agent.title}'s hooks are turned off, so nothing is remembered. {fix}.")
        if agent.needs_trust and (changed or _untrusted(file)):
            dialog.say(f"{agent.title} skips them until you trust them. {_trust_advice(agent)}.")
        python, *arguments = map(shlex.quote, engram_command("mcp", "--agent", agent.name))
        add = agent.mcp_add.format(
            home=shlex.quote(f"ENGRAM_HOME={home.path}"), python=python, arguments=" ".join(arguments)
        )
        dialog.say(f"To let it search, store and forget on request too:\n  {add}")
        if Remote.of(home):  # The rest needs a service on this machine.
            return
        if (sessions := agent.folder / agent.sessions).is_dir():
            named = f"{shlex.quote(str(sessions))}{agent.sessions_pattern}"
            dialog.say(f"To import your earlier sessions:\n  engram ingest {named}")
        _offer_agents_model(agent, home, dialog)
        if not link.is_running(home):
            dialog.say("Engram is not running. Run `engram install service`, or `engram start` for now.")

    def uninstall(self, home: Home, dialog: Dialog) -> None:
        AgentModels(home.agent_models).revoke(self.agent.name)
        file = HooksFile(self.agent)
        if not any(file.ours()):
            dialog.say(f"{file.path} has no hooks of Engram's.")
            return
        file.remove_ours(dialog)
        dialog.say(f"Took Engram's hooks out of {file.path}. The memory stays.")
        scope = " --scope user" if "--scope" in self.agent.mcp_add else ""
        dialog.say(
            f"If you added the tools, remove them with `{self.agent.program} mcp remove{scope} engram`."
        )

    def check(self, home: Home, settings: Settings) -> Iterator[Check]:
        """Nothing, for somebody who has not installed the hooks."""
        agent, path = self.agent, self.agent.folder / self.agent.hooks_file
        name, install = agent.title, f"engram install {agent.name}"
        try:
            file = HooksFile(agent)
        except BadInput:
            with suppress(OSError):
                if f"hook {agent.name}".encode() in path.read_bytes():
                    yield failed(
                        name, f"{path} cannot be read, so no hook runs.", f"Repair it, then: {install}"
                    )
            return
        if not any(file.ours()):
            return
        if fix := _switched_off(file):
            yield failed(name, "All hooks are turned off.", fix)
        elif not file.is_current(home):
            yield failed(name, "Some hooks are missing, or run another Python or Engram home.", install)
        elif agent.needs_trust and _untrusted(file):
            yield failed(name, "Some hooks are not trusted, or are disabled.", _trust_advice(agent))
        else:
            yield passed(name, f"The hooks in {path} are current.")


def _config(file: HooksFile) -> object:
    """The agent's general settings. It reports a broken file itself, and does not start."""
    if file.agent.config_file is None:
        return file.settings
    with suppress(OSError, ValueError):
        return tomllib.loads((file.agent.folder / file.agent.config_file).read_text(encoding="utf-8-sig"))
    return {}


def _switched_off(file: HooksFile) -> str | None:
    """The fix, if all hooks are off."""
    agent, (keys, value) = file.agent, file.agent.off_switch
    if value_at(_config(file), *keys) is not value:
        return None
    return f"Remove {'.'.join(keys)} from {agent.folder / (agent.config_file or agent.hooks_file)}"


def _untrusted(file: HooksFile) -> bool:
    """Codex keeps a hash of each reviewed hook. Whether that still fits the hook, only Codex can tell."""
    config, paths = _config(file), {file.path, file.path.parent.resolve() / file.path.name}
    for event, group, position, _ in file.ours():
        name = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        states = [value_at(config, "hooks", "state", f"{path}:{name}:{group}:{position}") for path in paths]
        if not any(
            value_at(each, "trusted_hash") and value_at(each, "enabled") is not False for each in states
        ):
            return True
    return False


def _trust_advice(agent: CodingAgent) -> str:
    return f"Start `{agent.program}`, and review them with /hooks"


def _offer_agents_model(agent: CodingAgent, home: Home, dialog: Dialog) -> None:
    program = shutil.which(agent.program)
    if agent.name not in AGENT_CALLS or program is None:
        return
    llm, agent_models = load_settings(home).llm, AgentModels(home.agent_models)
    if llm.model or not llm.use_host_model:
        return
    dialog.say(
        f"Engram can learn from these conversations with {agent.title}'s own model in place of rules, by "
        f"running `{agent.program}` with no tools: one call every few turns and a few when a session ends. "
        f"That spends your plan's allowance or your API credit, up to {llm.daily_token_cap:,} tokens a day "
        "(`llm.daily_token_cap`)."
    )
    agreed = agent_models.command(agent.name) is not None
    with suppress(BadInput):  # A script that gives no answers has not agreed to anything new.
        agreed = dialog.confirm(f"Borrow {agent.title}'s model?", default=agreed)
    if agreed:
        home.create()
        agent_models.allow(agent.name, program)
    else:
        agent_models.revoke(agent.name)

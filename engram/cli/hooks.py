"""`engram hooks`."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from engram.base.errors import BadInput
from engram.base.home import Home, ServiceDown
from engram.base.hook_names import HOOKS, Hook
from engram.cli.common import AsJson, pass_options_on, say, say_json
from engram.client.connection import Connection
from engram.model.answers import Results

commands = typer.Typer(help="List, pause and disable the hooks. Each is a Prefect deployment.")

Name = Annotated[str, typer.Argument(help="As `engram hooks list` shows it.")]


@commands.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_hooks(as_json)
    else:
        pass_options_on(context)


@commands.command("list")
def list_hooks(as_json: AsJson = False) -> None:
    """Show each hook, whether it is on, and how much work waits for it."""
    from engram.operations.pauses import paused_while_stopped
    from engram.operations.switches import HookState
    from engram.settings import load_settings

    try:
        states = Connection().ask(Results[HookState], "GET", "/hooks").results
    except ServiceDown:
        settings, paused = load_settings(Home.find()), paused_while_stopped(Home.find())
        states = [HookState(name=hook, enabled=settings.runs(hook), paused=hook in paused) for hook in HOOKS]
    if as_json:
        say_json({"results": states})
        return
    for state in states:
        how = "disabled" if not state.enabled else "paused" if state.paused else "enabled"
        how += "".join(
            f", {switch} off in Prefect" for switch in state.off_in_prefect if switch != "deployment"
        )
        say(f"{state.name:<21}{how}{f', {state.waiting:,} waiting' if state.waiting else ''}")


@commands.command()
def enable(name: Name) -> None:
    """Turn a hook on again."""
    _switch(name, on=True)
    say(f"{name} is enabled.")


@commands.command()
def disable(name: Name) -> None:
    """Skip a hook's work, and leave its part out of the context."""
    _switch(name, on=False)
    say(f"{name} is disabled, and its work is skipped. To keep it instead, use `engram hooks pause`.")


@commands.command()
def pause(name: Name) -> None:
    """Keep a hook's work waiting, also across restarts."""
    _set_paused(_named(name), paused=True)
    say(f"{name} is paused, and its work waits for `engram hooks resume {name}`.")


@commands.command()
def resume(name: Name) -> None:
    """Let a hook work again, also if its deployment, trigger or schedule was turned off in Prefect."""
    _set_paused(_named(name), paused=False)
    say(f"{name} is resumed.")


def _named(name: str) -> Hook:
    hook = next((hook for hook in HOOKS if hook == name), None)
    if hook is None:
        raise BadInput(f"There is no hook {name}. Choose one of {', '.join(HOOKS)}.")
    return hook


def _set_paused(hook: Hook, *, paused: bool) -> None:
    try:
        Connection().call("POST", f"/hooks/{hook}/{'pause' if paused else 'resume'}")
    except ServiceDown:
        from engram.operations.direct import opened
        from engram.operations.pauses import pause_hook, resume_hook

        with opened(Home.find()) as engine:
            (pause_hook if paused else resume_hook)(engine.ledger, hook)


def _switch(name: str, *, on: bool) -> None:
    from engram.operations.switches import switch_hook

    hook = _named(name)
    if "ENGRAM_HOOKS__DISABLED" in os.environ:
        raise BadInput("ENGRAM_HOOKS__DISABLED overrides config.toml. Change or unset that variable.")
    switch_hook(Home.find(), hook, on=on)
    with suppress(ServiceDown):
        Connection().call("POST", f"/hooks/{hook}", params={"on": on})

"""`engram install` and `engram uninstall`."""

from dataclasses import dataclass
from typing import Annotated

import typer

from engram.base.errors import BadInput
from engram.base.home import Home

install = typer.Typer(help="Connect a host, or start Engram at login.", no_args_is_help=True)
uninstall = typer.Typer(help="Undo an install. The memory stays.", no_args_is_help=True)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, and take the safe defaults.")]
_UNANSWERED = "A question was left unanswered. Run the command again in a terminal, or with --yes."


@dataclass(frozen=True)
class Terminal:
    """The `Dialog` of a command line."""

    takes_defaults: bool

    def say(self, text: str) -> None:
        typer.echo(text)

    def confirm(self, question: str, *, default: bool) -> bool:
        if self.takes_defaults:
            self.say(f"{question} {'Yes' if default else 'No'}.")
            return default
        try:
            return typer.confirm(question, default=default)
        except typer.Abort:
            raise BadInput(_UNANSWERED) from None

    def ask(self, question: str, *, default: str) -> str:
        if self.takes_defaults:
            self.say(f"{question}: {default}")
            return default
        try:
            return str(typer.prompt(question, default=default))
        except typer.Abort:
            raise BadInput(_UNANSWERED) from None


@install.command("openclaw")
def install_openclaw(yes: Yes = False) -> None:
    """Give OpenClaw's agents this memory. Safe to repeat."""
    from engram.hosts.openclaw import install as openclaw
    from engram.hosts.openclaw.first_run import finish_install

    home, terminal = Home.find(), Terminal(yes)
    finish_install(home, openclaw.install(home, terminal), terminal)


@uninstall.command("openclaw")
def uninstall_openclaw(yes: Yes = False) -> None:
    """Take the plugin out of OpenClaw."""
    from engram.hosts.openclaw import install as openclaw

    openclaw.uninstall(Home.find(), Terminal(yes))


@install.command("claude-code")
def install_claude_code(yes: Yes = False) -> None:
    """Add Engram's hooks to Claude Code's user settings. Safe to repeat."""
    from engram.hosts.claude_code import install as claude_code
    from engram.hosts.link import is_running

    home, terminal = Home.find(), Terminal(yes)
    claude_code.install(home, terminal)
    if not is_running(home):
        terminal.say("Engram is not running. Run `engram install service`, or `engram start` for now.")


@uninstall.command("claude-code")
def uninstall_claude_code(yes: Yes = False) -> None:
    """Take Engram's hooks out of Claude Code's user settings."""
    from engram.hosts.claude_code import install as claude_code

    claude_code.uninstall(Terminal(yes))


@install.command("service")
def install_service(yes: Yes = False) -> None:
    """Start Engram now and at every login, with systemd or launchd."""
    from engram.hosts import autostart

    Terminal(yes).say(autostart.install(Home.find()))


@uninstall.command("service")
def uninstall_service(yes: Yes = False) -> None:
    """Stop starting Engram at login."""
    from engram.hosts import autostart

    Terminal(yes).say(autostart.uninstall(Home.find()))

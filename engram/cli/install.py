"""`engram install` and `engram uninstall`."""

from dataclasses import dataclass
from typing import Annotated

import typer

from engram.errors import BadInput
from engram.home import Home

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

    openclaw.install(Home.find(), Terminal(yes))


@uninstall.command("openclaw")
def uninstall_openclaw(yes: Yes = False) -> None:
    """Take the plugin out of OpenClaw."""
    from engram.hosts.openclaw import install as openclaw

    openclaw.uninstall(Home.find(), Terminal(yes))

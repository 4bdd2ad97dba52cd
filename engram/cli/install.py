"""`engram install` and `engram uninstall`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from engram.base.errors import BadInput
from engram.base.home import Home
from engram.base.remote import refuse_if_joined
from engram.hosts.registry import HOSTS, Host

install = typer.Typer(help="Connect a host, or start Engram at login.", no_args_is_help=True)
uninstall = typer.Typer(help="Undo an install. The memory stays.", no_args_is_help=True)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, and take the safe defaults.")]
_URL = "Use the service at this address, and none on this machine."
_TOKEN = "From `engram tokens create` there. Default: ask for it."
_CA_FILE = "The certificate of the authority that signed the service's."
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


def _ask_for_token() -> str:
    try:
        return str(typer.prompt("Token", hide_input=True))
    except typer.Abort:
        raise BadInput("--url needs a token. Add --token.") from None


def _add_commands(name: str, host: Host) -> None:
    @install.command(name, help=f"Give {host.title} this memory. Safe to repeat.")
    def connect(
        yes: Yes = False,
        url: Annotated[str | None, typer.Option(help=_URL, hidden=not host.can_join)] = None,
        token: Annotated[str | None, typer.Option(help=_TOKEN, hidden=not host.can_join)] = None,
        ca_file: Annotated[Path | None, typer.Option(help=_CA_FILE, hidden=not host.can_join)] = None,
    ) -> None:
        if not host.can_join:
            if url or token or ca_file:
                raise BadInput(f"{host.title} needs the service on its own machine. Run the service there.")
            refuse_if_joined(Home.find())
        if url:
            from engram.hosts.joining import join

            join(Home.find(), url, token or _ask_for_token(), ca_file, Terminal(yes))
        elif token or ca_file:
            raise BadInput("--token and --ca-file are for a service elsewhere. Give its --url too.")
        host.adapter().install(Home.find(), Terminal(yes))

    @uninstall.command(name, help=f"Take Engram out of {host.title}.")
    def disconnect(yes: Yes = False) -> None:
        host.adapter().uninstall(Home.find(), Terminal(yes))


for _name, _host in HOSTS.items():
    _add_commands(_name, _host)


@install.command("service")
def install_service(yes: Yes = False) -> None:
    """Start Engram now and at every login, with systemd or launchd."""
    from engram.hosts import autostart

    refuse_if_joined(Home.find())
    Terminal(yes).say(autostart.install(Home.find()))


@uninstall.command("service")
def uninstall_service(yes: Yes = False) -> None:
    """Stop starting Engram at login."""
    from engram.hosts import autostart

    Terminal(yes).say(autostart.uninstall(Home.find()))

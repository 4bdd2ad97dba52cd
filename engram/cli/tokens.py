"""`engram tokens`."""

from typing import TYPE_CHECKING, Annotated

import typer

from engram.base import limits
from engram.base.errors import BadInput
from engram.base.home import Home
from engram.cli.common import AsJson, say, say_json
from engram.text.escape import one_line

if TYPE_CHECKING:
    from engram.storage.tokens import Tokens

commands = typer.Typer(help="Let other people and machines use this service.", no_args_is_help=True)


@commands.command()
def create(
    user: Annotated[str, typer.Option(help="Whose memory it opens. Your own is `owner`.")],
    group: Annotated[list[str] | None, typer.Option(help="A group's memory too. May be repeated.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="It cannot store or forget.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a token for one user. It is shown only this once."""
    if not all(name.isprintable() and 0 < len(name) <= limits.NAME_CHARS for name in [user, *(group or [])]):
        raise BadInput(f"A name is empty or unusable. Give it 1 to {limits.NAME_CHARS} printable characters.")
    token, secret = _tokens().create(user, group or [], read_only=read_only)
    if as_json:
        say_json({"id": token.id, "token": secret})
    else:
        say(secret)
        typer.echo(f"It is not shown again. To end it: engram tokens revoke {token.id}", err=True)


@commands.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """Show whose each token is."""
    tokens = _tokens().all()
    if as_json:
        say_json(tokens)
        return
    for token in tokens:
        details = [
            token.user,
            *(f"group {group}" for group in token.groups),
            *(["read-only"] if token.read_only else []),
            f"made {token.created_at.astimezone().date()}",
        ]
        say(f"{token.id}  {one_line(' · '.join(details))}")
    if not tokens:
        say("There are no tokens. Make one with `engram tokens create --user NAME`.")


@commands.command()
def revoke(id: Annotated[str, typer.Argument(help="As `engram tokens list` shows it.")]) -> None:
    """End a token at once. Its user's memory stays."""
    _tokens().revoke(id)
    say("Revoked.")


def _tokens() -> "Tokens":
    from engram.storage.tokens import Tokens

    return Tokens(Home.find())

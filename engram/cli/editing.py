"""Changing one fact: `edit`, `pin` and `unpin`."""

from typing import Annotated, Any

import typer

from engram.base.errors import BadInput
from engram.cli.common import Agent, AsJson, ExpiresOn, Group, User, say_memory, session_of
from engram.client import Client

commands = typer.Typer()

_Id = Annotated[str, typer.Argument(help="A fact's id, which `engram facts` shows.")]


@commands.command()
def edit(
    id: _Id,
    text: Annotated[list[str] | None, typer.Argument(help="What is true instead.")] = None,
    expires_on: ExpiresOn = None,
    no_expiry: Annotated[bool, typer.Option("--no-expiry", help="Let it stay current.")] = False,
    project: Annotated[str | None, typer.Option(help="Move it to this project.")] = None,
    no_project: Annotated[bool, typer.Option("--no-project", help="Let it hold everywhere.")] = False,
    user: User = None,
    group: Group = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Correct a fact, set its last day or move it to a project."""
    if (expires_on and no_expiry) or (project and no_project):
        raise BadInput("An option and its --no- form say opposite things. Leave one out.")
    given = {"text": text and " ".join(text), "expires_on": expires_on, "project": project}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    changes |= {name: None for name, off in (("expires_on", no_expiry), ("project", no_project)) if off}
    if not changes:
        raise BadInput("Nothing was changed. Give the new text, --expires-on or --project.")
    say_memory(Client().edit(id, session=session_of(user, group, agent), **changes), as_json)


@commands.command()
def pin(
    id: _Id, user: User = None, group: Group = None, agent: Agent = None, as_json: AsJson = False
) -> None:
    """Tell a fact to every session."""
    say_memory(Client().edit(id, pinned=True, session=session_of(user, group, agent)), as_json)


@commands.command()
def unpin(
    id: _Id, user: User = None, group: Group = None, agent: Agent = None, as_json: AsJson = False
) -> None:
    """Let a pinned fact compete with the others again."""
    say_memory(Client().edit(id, pinned=False, session=session_of(user, group, agent)), as_json)

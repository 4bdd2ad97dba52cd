"""The commands that hosts run: `engram hook` and `engram mcp`."""

from pathlib import Path
from typing import Annotated

import typer

from engram.base import limits
from engram.base.errors import BadInput
from engram.base.home import Home
from engram.base.ids import random_id
from engram.hosts.coding.agents import AGENTS
from engram.model.session import MAIN_AGENT, Session
from engram.sources.project import repository_of

commands = typer.Typer()


# A usage error would exit 2, which a coding agent takes as an order to block the user's prompt.
@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def hook(host: Annotated[str, typer.Argument(help=", ".join(AGENTS))] = "") -> None:
    """Handle one of a host's hooks, read as JSON from standard input."""
    from engram.hosts.coding.hook import main

    if host not in AGENTS:
        raise BadInput(f"That host has no hooks of this kind. Name one of {', '.join(AGENTS)}.")
    main(AGENTS[host])


@commands.command()
def mcp(
    user: Annotated[
        str | None, typer.Option(help="Whose memory it is. Default: the owner's, or the token's.")
    ] = None,
    project: Annotated[
        str | None, typer.Option(help="Default: the Git repository that it is started in, if any.")
    ] = None,
    agent: Annotated[str, typer.Option(help="The agent that it speaks for.")] = MAIN_AGENT,
) -> None:
    """Offer the five memory tools to an MCP client. It uses standard input and output."""
    for option, name in (("--user", user), ("--project", project), ("--agent", agent)):
        if name is not None and not 0 < len(name) <= limits.NAME_CHARS:
            raise BadInput(f"{option} is empty or too long. Give it 1 to {limits.NAME_CHARS} characters.")
    from engram.hosts.mcp import serve

    project = project or repository_of(Path.cwd())
    whose = {"user": user} if user else {}
    serve(Home.find(), Session(id=f"mcp:{random_id()}", agent=agent, project=project, **whose))

"""`ingest`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from engram.cli.common import Agent, AsJson, Project, User

commands = typer.Typer()


class Kind(StrEnum):
    BOOKMARKS = "bookmarks"
    RESEARCH = "research"
    TRANSCRIPTS = "transcripts"
    WORKSPACE = "workspace"


@commands.command()
def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", readable=False, help="Files or folders.")],
    kind: Annotated[
        Kind | None, typer.Option("--as", help="What they are. Default: told by content.")
    ] = None,
    fetch: Annotated[bool, typer.Option("--fetch", help="Read the pages behind bookmarks.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what was detected, and store nothing.")
    ] = False,
    use_model: Annotated[
        bool, typer.Option("--use-model", help="Use the language model, after confirming an estimate.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Confirm that estimate.")] = False,
    user: User = None,
    agent: Agent = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Take in bookmarks, research reports, old chats or a workspace."""
    from engram.cli.importing import Importing, options_of

    options = options_of(user=user, agent=agent, project=project, fetch=fetch, use_model=use_model)
    importing = Importing(options, dry_run=dry_run)
    importing.read(paths, kind.value if kind else None)
    if not dry_run:
        importing.confirm_tokens(confirmed=yes)
        importing.send()
        importing.wait()
    importing.report(as_json=as_json)

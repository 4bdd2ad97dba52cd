"""Using the memory: `remember`, `recall`, `context` and `facts`."""

from typing import Annotated

import typer

from engram.base.ids import random_id
from engram.cli.common import (
    Agent,
    AsJson,
    ExpiresOn,
    Group,
    Project,
    User,
    say,
    say_json,
    say_memories,
    say_memory,
    session_of,
)
from engram.client import Client

commands = typer.Typer()


@commands.command()
def remember(
    text: Annotated[list[str], typer.Argument(help="One statement.")],
    type: Annotated[
        str | None, typer.Option(help="Such as preference or decision. Default: guessed.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Tell it to every session.")] = False,
    expires_on: ExpiresOn = None,
    user: User = None,
    group: Group = None,
    agent: Agent = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Store a fact."""
    memory = Client().remember(
        " ".join(text),
        session=session_of(user, group, agent, project),
        type=type,
        tags=tag,
        pinned=pin or None,
        expires_on=expires_on,
    )
    say_memory(memory, as_json)


@commands.command()
def recall(
    query: Annotated[list[str], typer.Argument(help="What to look for.")],
    limit: Annotated[int, typer.Option(help="How many results.")] = 10,
    kind: Annotated[str | None, typer.Option(help="fact or episode. Default: both.")] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Also what was superseded or has expired.")
    ] = False,
    as_of: Annotated[str | None, typer.Option(help="What was true on this day, as YYYY-MM-DD.")] = None,
    user: User = None,
    group: Group = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Search facts and past messages."""
    session, kinds = session_of(user, group, agent), [kind] if kind else None
    found = Client().recall(
        " ".join(query), session=session, limit=limit, kinds=kinds, history=history, as_of=as_of
    )
    if as_json:
        say_json({"results": found})
    else:
        say_memories(found, "Nothing found.")


@commands.command()
def context(
    query: Annotated[list[str] | None, typer.Argument(help="The message that is to be answered.")] = None,
    session: Annotated[str | None, typer.Option(help="A session's id. Default: a new session.")] = None,
    user: User = None,
    group: Group = None,
    agent: Agent = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show what a session would be told."""
    caller = session_of(user, group, agent, project, id=session or f"cli:{random_id()}")
    told = Client().context(caller, " ".join(query) if query else None)
    if as_json:
        say_json(told)
    else:
        say("\n\n".join(filter(None, [told.stable, told.recalled])) or "Nothing is remembered yet.")


@commands.command()
def facts(
    type: Annotated[str | None, typer.Option(help="Such as profile, decision or error.")] = None,
    status: Annotated[str | None, typer.Option(help="active, conflicting, superseded or expired.")] = None,
    source: Annotated[str | None, typer.Option(help="Such as conversation or bookmark.")] = None,
    record: Annotated[str | None, typer.Option(help="Only those of one import or report.")] = None,
    entity: Annotated[str | None, typer.Option(help="Only those about this name.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    limit: Annotated[int, typer.Option(help="How many.")] = 100,
    cursor: Annotated[str | None, typer.Option(help="Where the last page ended.")] = None,
    user: User = None,
    group: Group = None,
    as_json: AsJson = False,
) -> None:
    """List facts, newest first."""
    filters = {
        "type": type,
        "status": status,
        "source": source,
        "record": record,
        "entity": entity,
        "tag": tag,
    }
    page = Client().facts(user=user, group=group, limit=limit, cursor=cursor, **filters)
    if as_json:
        say_json(page)
        return
    say_memories(page.results, "No facts.")
    if page.next:
        say(f"There are more: add --cursor {page.next}")

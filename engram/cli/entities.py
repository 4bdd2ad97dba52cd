"""`entities`: the people, places and projects that facts are about."""

from typing import Annotated

import typer

from engram.cli.common import AsJson, Group, User, say, say_json, say_memories
from engram.client import Client
from engram.text.escape import one_line

commands = typer.Typer()


@commands.command()
def entities(
    name: Annotated[list[str] | None, typer.Argument(help="Show this one's page.")] = None,
    limit: Annotated[int, typer.Option(help="How many to list.")] = 100,
    cursor: Annotated[str | None, typer.Option(help="Where the last page ended.")] = None,
    user: User = None,
    group: Group = None,
    as_json: AsJson = False,
) -> None:
    """List people, places and projects, or show what is known of one."""
    if name:
        entity = Client().entity(" ".join(name), user=user, group=group)
        if as_json:
            say_json(entity)
            return
        say(f"{one_line(entity.name)}\n")
        say_memories(entity.current, "Nothing is current.")
        if entity.history:
            say("\nHistory\n")
            say_memories(entity.history, "")
        return
    page = Client().entities(user=user, group=group, limit=limit, cursor=cursor)
    if as_json:
        say_json(page)
        return
    say("\n".join(f"{each.facts:>5}  {one_line(each.name)}" for each in page.results) or "No names yet.")
    if page.next:
        say(f"There are more: add --cursor {page.next}")

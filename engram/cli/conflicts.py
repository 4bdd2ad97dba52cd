"""`engram conflicts`: list them and resolve them."""

from typing import Annotated, Literal

import typer

from engram.cli.common import (
    TEXT_CHARS,
    Agent,
    AsJson,
    Group,
    User,
    pass_options_on,
    say,
    say_json,
    session_of,
)
from engram.client import Client
from engram.model import Memory
from engram.text.chunks import clip
from engram.text.escape import one_line

conflicts = typer.Typer(help="List and resolve facts that cannot both be true.")


@conflicts.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context, user: User = None, group: Group = None, as_json: AsJson = False
) -> None:
    if context.invoked_subcommand is None:
        list_conflicts(user, group, as_json)
    else:
        pass_options_on(context)


@conflicts.command("list")
def list_conflicts(user: User = None, group: Group = None, as_json: AsJson = False) -> None:
    """List the open conflicts. This is the default."""
    found = Client().conflicts(user=user, group=group)
    if as_json:
        say_json({"results": found})
        return
    for conflict in found:
        say(f"{conflict.id}\n    old: {_dated(conflict.old)}\n    new: {_dated(conflict.new)}")
    say(
        "Settle one with `engram conflicts resolve ID --keep old|new|both`."
        if found
        else "No open conflicts."
    )


@conflicts.command()
def resolve(
    id: Annotated[str, typer.Argument(help="As `engram conflicts` lists it.")],
    keep: Annotated[Literal["old", "new", "both"], typer.Option(help="Which fact is true now.")],
    user: User = None,
    group: Group = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Keep one fact, or both. The other stays as history."""
    conflict = Client().resolve_conflict(id, keep, session=session_of(user, group, agent))
    if as_json:
        say_json(conflict)
        return
    for fact in (conflict.old, conflict.new):
        say(f"{'Superseded' if fact.status == 'superseded' else 'Kept'}: {_dated(fact)}")


def _dated(fact: Memory) -> str:
    speaker = f"{fact.speaker}, " if fact.speaker and fact.scope.startswith("group:") else ""
    return one_line(f"{clip(fact.text, TEXT_CHARS)} ({speaker}{fact.said_at.astimezone().date()})")

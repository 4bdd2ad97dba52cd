"""`engram refused`: what a language model wrote that was not stored as written, and why."""

from typing import Annotated

import typer

from engram.cli.common import AsJson, Group, User, say, say_json
from engram.client.connection import Connection
from engram.domain.refusals import Refusals

commands = typer.Typer()


@commands.command()
def refused(
    user: User = None,
    group: Group = None,
    limit: Annotated[int, typer.Option(help="At most this many, newest first.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show which of a language model's facts were refused, and why."""
    given = {"user": user, "group": group, "limit": limit}
    query = {name: value for name, value in given.items() if value is not None}
    found = Connection().ask(Refusals, "GET", "/refusals", params=query)
    if as_json:
        say_json(found)
        return
    for each in found.results:
        say(f"{each.at.date()}  {each.text}\n    {each.reason}: {each.explanation}")
    counts = ", ".join(f"{reason} {count:,}" for reason, count in found.counts.items())
    say(f"Refused so far, for all users and groups: {counts}." if counts else "Nothing has been refused.")

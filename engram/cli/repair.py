"""`engram repair`."""

import typer

from engram.base.home import Home
from engram.base.offline import silence_dependencies
from engram.cli.common import AsJson, say, say_json

commands = typer.Typer()


@commands.command()
def repair(as_json: AsJson = False) -> None:
    """Rebuild damaged stores from what can be read.

    The damaged files are kept. Stop the service first.
    """
    silence_dependencies()
    from engram.operations.repair import repair

    done = repair(Home.find())
    if as_json:
        say_json({"repaired": done})
        return
    for notice in done:
        say(notice)
    say("Run `engram start`." if done else "No store is damaged.")

"""Operating the service: `serve`, `start`, `stop`, `status` and `retry`."""

import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from engram.base.home import Home
from engram.cli.common import AsJson, say, say_json
from engram.client import Client
from engram.client.connection import Connection
from engram.model import Status
from engram.model.fields import Output

commands = typer.Typer()

Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="Default: 7437 if it is free. 0 picks free ports.")
]


class _Retried(Output):
    retried: int


@commands.command()
def serve(port: Port = None) -> None:
    """Run the service in the foreground."""
    from engram.service.main import serve

    with suppress(KeyboardInterrupt, SystemExit):
        serve(Home.find(), port)
    sys.stdout.flush()
    os._exit(0)  # All is on disk. Prefect's exit handlers would wait for a server that has gone.


@commands.command()
def start(port: Port = None) -> None:
    """Start the service in the background. Returns when it is ready."""
    from engram.inference.embed.local import download_default
    from engram.operations import control
    from engram.settings import load_settings

    home = Home.find()
    if not home.prefect.exists():
        load_settings(home)  # A wrong setting should not wait for the download.
        typer.echo("The first start sets up Prefect, which takes about half a minute.", err=True)
        download_default()
    _show(home, control.start(home, port))


@commands.command()
def stop() -> None:
    """Stop the service. Work that waits is kept."""
    from engram.operations import control

    say("Stopped." if control.stop(Home.find()) else "Engram was not running.")


@commands.command()
def status(as_json: AsJson = False) -> None:
    """Show whether work is getting done, and what stands in its way."""
    found = Client().status()
    if as_json:
        say_json(found)
    else:
        _show(Home.find(), found)


@commands.command()
def retry(as_json: AsJson = False) -> None:
    """Try again now the work that failed or is waiting out a delay."""
    answer = Connection().ask(_Retried, "POST", "/work/retry")
    if as_json:
        say_json(answer)
    else:
        say(f"Trying {answer.retried} again." if answer.retried else "No work has failed.")


def _show(home: Home, status: Status) -> None:
    service, work = home.service(), status.work
    state = "not ready" if not status.ready else "working" if status.busy else "ready"
    say(f"Engram is {state} at {service['url']}, in {home.path}")
    say(f"Prefect: {service['prefect_url'].removesuffix('/api')} (`engram ui` shows how to sign in)")
    say(f"Memory: {status.facts:,} facts, {status.episodes:,} messages")
    say(f"Work: {', '.join(f'{count:,} {state}' for state, count in work.model_dump().items())}")
    for problem in status.problems:
        say(f"! {problem}")

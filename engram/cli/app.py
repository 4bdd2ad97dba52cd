"""The command line. Its modules import nothing heavy at the top, so that every command starts quickly."""

from importlib.metadata import version
from typing import Annotated

import typer

from engram.cli import (
    analytics,
    backup,
    conflicts,
    demo,
    doctor,
    editing,
    entities,
    forget,
    hooks,
    hosts,
    ingest,
    install,
    memory,
    operation,
    refused,
    relearn,
    repair,
    tokens,
)

app = typer.Typer(
    help="Long-term memory for AI agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(demo.commands)
app.add_typer(operation.commands)
app.add_typer(doctor.commands)
app.add_typer(repair.commands)
app.add_typer(memory.commands)
app.add_typer(editing.commands)
app.add_typer(entities.commands)
app.add_typer(conflicts.conflicts, name="conflicts")
app.add_typer(forget.commands)
app.add_typer(relearn.commands)
app.add_typer(refused.commands)
app.add_typer(ingest.commands)
app.add_typer(backup.commands)
app.add_typer(analytics.commands)
app.add_typer(hooks.commands, name="hooks")
app.add_typer(tokens.commands, name="tokens")
app.add_typer(install.install, name="install")
app.add_typer(install.uninstall, name="uninstall")
app.add_typer(hosts.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"engram {version('engram-flows')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass

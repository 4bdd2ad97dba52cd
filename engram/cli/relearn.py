"""`relearn`: shows what would go and come, asks, and then has Prefect apply it."""

import time
from collections.abc import Iterator
from typing import Annotated

import typer

from engram.base.errors import EngramError
from engram.cli.common import AsJson, confirm, say, say_json
from engram.client.connection import Connection, expecting_engram
from engram.hooks.relearn.report import Applying, Item, Report, Update
from engram.text.chunks import clip
from engram.text.escape import one_line, printable

commands = typer.Typer()

_SECONDS = 1_800
_POLL_SECONDS = 0.3
_PROGRESS_SECONDS = 5
_STALL_SECONDS = 20
_SHOWN = 100
_SHOWN_CHARS = 160


@commands.command()
def relearn(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go and come.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Judge again what was learned automatically from conversations."""
    connection = Connection(timeout=_SECONDS)
    plan, report = _plan(connection)
    is_wanted = not dry_run and bool(report.retire or report.add or report.restore)
    if not as_json or (is_wanted and not yes):
        typer.echo(printable("\n".join(_described(report))), err=as_json)
    if is_wanted:
        if not yes:
            confirm("Apply this?", "Nothing was changed.")
        _apply(connection, plan)
    if as_json:
        say_json({"applied": is_wanted, **report.model_dump()})
    elif is_wanted:
        say("Done. What was retired stays as history: see `engram facts --status superseded`.")


def _plan(connection: Connection) -> tuple[str, Report]:
    shown = time.monotonic()
    with connection.stream("POST", "/relearn/plans") as response, expecting_engram():
        # Not `iter_lines`, which also ends a line at the Unicode separators that a fact may hold.
        pending = b""
        for chunk in response.iter_bytes():
            *lines, pending = (pending + chunk).split(b"\n")
            for update in map(Update.model_validate_json, lines):
                if update.error:
                    raise EngramError(update.error)
                if update.plan:
                    return update.plan, update.report
                if time.monotonic() - shown > _PROGRESS_SECONDS:
                    shown = time.monotonic()
                    typer.echo(f"Read {update.read:,} of {update.total:,} conversations.", err=True)
    raise EngramError("The service stopped before it had read everything. Run `engram relearn` again.")


def _apply(connection: Connection, plan: str) -> None:
    progress = connection.ask(Applying, "POST", f"/relearn/plans/{plan}/apply")
    moved = time.monotonic()
    while progress.state != "done":
        if progress.state == "working":
            moved = time.monotonic()
        elif time.monotonic() - moved > _STALL_SECONDS:
            raise EngramError(f"Not all is applied yet, and the rest is kept. {' '.join(progress.problems)}")
        time.sleep(_POLL_SECONDS)
        progress = connection.ask(Applying, "GET", "/relearn/progress")


def _described(report: Report) -> Iterator[str]:
    lists = {"Retire": report.retire, "Add": report.add, "Make current again": report.restore}
    for heading, items in lists.items():
        if items:
            yield f"{heading}:"
            # Summaries are many and long, and would hide the facts.
            yield from map(_line, sorted(items, key=lambda item: item.type == "session_summary")[:_SHOWN])
        if len(items) > _SHOWN:
            yield f"  and {len(items) - _SHOWN:,} more, which --json lists"
    counts = (
        f"{len(report.retire):,} to retire, {len(report.add):,} to add, {len(report.restore):,} to restore"
    )
    read = f"Read {report.conversations:,} conversation{'s' * (report.conversations != 1)}"
    yield f"{read}: {counts if any(lists.values()) else 'nothing to change'}."
    if report.busy_conversations:
        yield f"Left out, as work on them still waits: {report.busy_conversations:,}. Run this again later."


def _line(item: Item) -> str:
    whose = "" if item.scope == "user:owner" else f" of {item.scope}"
    return "  " + one_line(f"{item.type.replace('_', ' ')}{whose}: {clip(item.text, _SHOWN_CHARS)}")

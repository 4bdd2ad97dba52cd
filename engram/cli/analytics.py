"""The commands `stats`, `sql` and `ui`."""

import csv
import getpass
import os
import socket
import sys
import webbrowser
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from engram.base.errors import BadInput, EngramError
from engram.base.home import Home
from engram.cli.common import AsJson, say, say_json
from engram.client.connection import Connection
from engram.model.fields import Output
from engram.text.escape import one_line

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from engram.storage.analytics.reading import Rows

commands = typer.Typer()

_ROWS_SHOWN = 20


class _SignInLink(Output):
    url: str


@commands.command()
def stats(as_json: AsJson = False) -> None:
    """Show the analytics. They cover runs, tokens, facts, skips, recalls, corrections and failing tools."""
    from engram.storage.analytics.reading import VIEWS, read_views

    with _analytics() as database:
        views = read_views(database, 1_000 if as_json else _ROWS_SHOWN)
    with suppress(EngramError):  # DuckDB holds no text, and only the service can look it up.
        views["recalled_memories"] = _with_texts(views["recalled_memories"])
    if as_json:
        say_json({view: rows.as_dicts() for view, rows in views.items()})
        return
    for view, rows in views.items():
        say(f"{VIEWS[view]} ({view})\n{_table(rows) if rows.values else 'None yet.'}\n")


def _with_texts(rows: "Rows") -> "Rows":
    texts = Connection().ask(dict[str, str], "POST", "/analytics/texts", json=[row[0] for row in rows.values])
    return replace(
        rows, columns=[*rows.columns, "text"], values=[(*row, texts.get(row[0])) for row in rows.values]
    )


@commands.command()
def sql(
    query: Annotated[str, typer.Argument(help="One statement in DuckDB's SQL.")],
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Run a read-only query on the analytics. It works while the service runs, too."""
    from engram.storage.analytics import reading

    if as_json and as_csv:
        raise BadInput("--json and --csv exclude each other. Give one of them.")
    with _analytics() as database:
        rows = reading.query(database, query)
    if as_json:
        say_json(rows.as_dicts())
    elif as_csv:
        cells = (
            [one_line(value) if isinstance(value, str) else value for value in row] for row in rows.values
        )
        csv.writer(sys.stdout, lineterminator="\n").writerows([rows.columns, *cells])
        sys.stdout.flush()  # At exit, a closed pipe would be reported as an exception.
    else:
        say(_table(rows))


def _analytics() -> "AbstractContextManager[DuckDBPyConnection]":
    from engram.settings import load_settings
    from engram.storage.analytics.reading import read_only

    home = Home.find()
    with suppress(EngramError):  # The file can be read without the service; it only lacks the last seconds.
        Connection(home).call("POST", "/analytics/append")
    return read_only(home.analytics, load_settings(home).owner.zone.key)


def _table(rows: "Rows") -> str:
    cells = [
        [one_line("" if value is None else str(value)) for value in row]
        for row in [rows.columns, *rows.values]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


@commands.command()
def ui(as_json: AsJson = False) -> None:
    """Open the memory page, signed in. Also shows the way to Prefect's UI."""
    home = Home.find()
    link, service = Connection(home).ask(_SignInLink, "POST", "/sign-in-links").url, home.service()
    prefect = service["prefect_url"].removesuffix("/api")
    if as_json:
        say_json({"url": link, "prefect": prefect})
        return
    say(f"Memory page: {link}\n  The link works once, within ten minutes.\nPrefect: {prefect}")
    ports = [urlsplit(url).port for url in (link, prefect) if urlsplit(url).hostname == "127.0.0.1"]
    if home.prefect_database.exists() and len(ports) == 2 and service["prefect_auth"]:
        say(f"  Its password: {service['prefect_auth']}")
    if not (_has_display() and webbrowser.open(link)):
        forwards = " ".join(f"-L {port}:127.0.0.1:{port}" for port in ports)
        here = f"{getpass.getuser()}@{socket.gethostname()}"
        say(f"\nFrom another machine, first run:\n  ssh -N {forwards} {here}")


def _has_display() -> bool:
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))

"""The steps of `engram ingest`: read, send, wait until it is stored, and report."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import typer
from pydantic import BaseModel, ValidationError
from rich.console import Console
from rich.progress import Progress as Bars

from engram.base import clock
from engram.base.errors import BadInput, EngramError
from engram.base.files import path_text
from engram.base.home import Home
from engram.base.ids import random_id
from engram.cli.common import say, say_json
from engram.cli.import_report import describe, summary, warnings
from engram.client.connection import Answer, Connection
from engram.model import Status
from engram.settings import load_settings
from engram.sources.parts import Import, Options, Progress, ProgressRequest, Queued, WorkspaceImport, parts_of
from engram.sources.survey import Entry, Kind, model_tokens, survey
from engram.text.escape import printable

_STALL_SECONDS = 10
"""How long work may be put off before the command leaves it to the service."""
_START_SECONDS = 180
_LOG_SECONDS = 5
_WITHHELD = "What you had Engram forget was left out of it. To have something back, use `engram remember`."


def options_of(**given: object) -> Options:
    try:
        fields = {name: value for name, value in given.items() if value is not None}
        return Options.model_validate({**fields, "ticket": random_id()})
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"--{problem['loc'][0]}: {problem['msg']}. Correct it and try again.") from None


class Importing:
    def __init__(self, options: Options, *, dry_run: bool) -> None:
        home = Home.find()
        self._options = options
        self._dry_run = dry_run
        self._settings = load_settings(home)
        self._connection = Connection(home)
        self._console = Console(stderr=True)
        self._since = clock.now()
        self._entries: list[Entry] = []
        self._progress = Progress(waiting=0, troubles=[], unembedded=0, added={})
        self._unfinished: str | None = None
        if not dry_run:
            self._status()  # Better to learn that the service is down before a long read than after.

    def read(self, paths: Sequence[Path], kind: Kind | None) -> None:
        with self._bars() as bars:
            task = bars.add_task("Reading", total=None)
            for entry in survey(paths, kind, self._settings.owner.zone):
                self._entries.append(entry)
                bars.update(task, description=f"Reading ({len(self._entries):,})")

    @property
    def _tokens(self) -> int:
        return model_tokens(self._entries, fetch=self._options.fetch or self._settings.ingest.fetch)

    def confirm_tokens(self, *, confirmed: bool) -> None:
        if not (self._options.use_model and self._tokens):
            return
        share = self._settings.llm.daily_token_cap // 2
        _warn(f"The model would take about {self._tokens:,} tokens. Imports may use {share:,} a day.")
        if not (confirmed or (sys.stdin.isatty() and typer.confirm("Go on?", err=True))):
            raise BadInput("Nothing was stored. Add --yes to confirm, or leave out --use-model.")

    def send(self) -> None:
        with self._bars() as bars:
            for entry in bars.track(self._entries, description="Sending"):
                try:
                    self._send(entry)
                except BadInput as error:
                    entry.error = str(error)

    def _send(self, entry: Entry) -> None:
        if entry.root:
            names = None if entry.path == entry.root else [entry.path.relative_to(entry.root).as_posix()]
            whole = WorkspaceImport(options=self._options, root=path_text(entry.root), names=names)
            entry.records |= self._post(Queued, "workspaces", whole).records
        for part in parts_of(entry.found, entry.path) if entry.found else ():
            entry.records |= self._post(Queued, "parts", Import(options=self._options, part=part)).records

    def wait(self) -> None:
        """Ends early when the work cannot go on. It is on disk, and the service takes it up by itself."""
        records = [record for entry in self._entries for record in entry.records.values()]
        request = ProgressRequest(ticket=self._options.ticket or "", records=records, since=self._since)
        began = moved = logged = time.monotonic()
        with self._bars() as bars:
            task, most = bars.add_task("Storing", total=None), 0
            while records:
                status, before = self._status(), self._progress
                self._progress = now = self._post(Progress, "progress", request)
                if not (now.waiting or now.unembedded):
                    return
                if now != before or (status.busy and status.ready):
                    moved = time.monotonic()
                if time.monotonic() - moved > (_STALL_SECONDS if status.ready else _START_SECONDS):
                    causes = " ".join(now.troubles or status.problems)
                    self._unfinished = f"The rest is kept, and goes on by itself once it can. {causes}"
                    return
                stored = sum(each.facts + each.episodes for each in now.added.values())
                line = f"{stored:,} stored, {stored - now.unembedded:,} embedded, {now.waiting:,} parts to go"
                most = max(most, stored, sum(entry.size for entry in self._entries))
                bars.update(task, description=line, total=2 * most, completed=2 * stored - now.unembedded)
                if not self._console.is_terminal and time.monotonic() - logged > _LOG_SECONDS:
                    logged = time.monotonic()
                    _warn(line)
                time.sleep(min(1, 0.1 + (time.monotonic() - began) / 20))

    def report(self, *, as_json: bool) -> None:
        added = None if self._dry_run else self._progress.added
        for entry in self._entries:
            if not set(entry.records.values()).isdisjoint(self._progress.withheld):
                entry.problems.insert(0, _WITHHELD)
        if as_json:
            files = [summary(entry, added) for entry in self._entries]
            say_json({"files": files, "stored": not self._dry_run, "model_tokens": self._tokens})
        for entry in self._entries:
            if not as_json and not entry.error:
                say(describe(entry, added))
            for line in warnings(entry, self._settings.owner.ids):
                _warn(line)
        if self._dry_run and not as_json:
            tokens = f" With --use-model it would take about {self._tokens:,} tokens." if self._tokens else ""
            say(f"Nothing was stored.{tokens}")
        if self._unfinished:
            raise EngramError(self._unfinished)
        if self._progress.troubles:
            raise EngramError(
                f"Some of it failed. {' '.join(self._progress.troubles)} Then run `engram retry`."
            )
        if all(entry.skipped for entry in self._entries):
            raise BadInput("None of the files is in a known format. See docs/ingestion.md for the formats.")
        if any(entry.error and not entry.skipped for entry in self._entries):
            raise typer.Exit(1)

    def _bars(self) -> Bars:
        return Bars(console=self._console, transient=True, disable=not self._console.is_terminal)

    def _status(self) -> Status:
        return self._connection.ask(Status, "GET", "/v1/status")

    def _post(self, answer: type[Answer], route: str, body: BaseModel) -> Answer:
        content, headers = body.model_dump_json(exclude_defaults=True), {"Content-Type": "application/json"}
        return self._connection.ask(answer, "POST", f"/imports/{route}", content=content, headers=headers)


def _warn(line: str) -> None:
    typer.echo(printable(line), err=True)

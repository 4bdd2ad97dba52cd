"""`export` and `import`. They go through the service if one is running, and otherwise open the home."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from engram.base.errors import BadInput
from engram.base.files import atomic_file
from engram.base.home import Home
from engram.base.offline import silence_dependencies
from engram.cli.common import AsJson, say, say_json
from engram.client.connection import Connection, expecting_engram
from engram.operations.backup.form import CONTENTS_HEADER, HEADER_BYTES, Contents, header_version
from engram.storage.home_lock import is_locked

commands = typer.Typer()

_STANDARD = Path("-")
_SECONDS = 3_600


@commands.command()
def export(
    path: Annotated[Path, typer.Argument(help="The file to write, or - for standard output.")] = _STANDARD,
    as_json: AsJson = False,
) -> None:
    """Write everything that is remembered as JSON Lines."""
    if path == _STANDARD:
        _export_to(sys.stdout.buffer)
        sys.stdout.flush()  # At exit, a closed pipe would be reported as an exception.
        return
    with _open_export(path) as file:
        contents = _export_to(file)
    _report(f"Exported to {path}", contents, "It holds your private text, so keep it safe.", as_json)


@commands.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A file from `engram export`, or - for standard input.")],
    as_json: AsJson = False,
) -> None:
    """Restore an export into an empty home."""
    home = Home.find()
    with _rereadable(path) as source:
        if is_locked(home):
            body = {"path": str(source)}
            contents = Connection(timeout=_SECONDS).ask(Contents, "POST", "/backup/import", json=body)
            step = "The service is making their vectors again."
        else:
            silence_dependencies()
            from engram.operations.backup.direct import import_directly

            contents, step = import_directly(home, source), "Run `engram start`."
    _report("Imported", contents, step, as_json)


def _export_to(file: IO[bytes]) -> Contents:
    home = Home.find()
    if not is_locked(home):
        silence_dependencies()
        from engram.operations.backup.direct import export_directly

        return export_directly(home, file)
    with Connection(timeout=_SECONDS).stream("GET", "/backup/export") as response, expecting_engram():
        contents = Contents.model_validate_json(response.headers.get(CONTENTS_HEADER, ""))
        file.writelines(response.iter_bytes())
        return contents


def _open_export(path: Path) -> AbstractContextManager[IO[bytes]]:
    """Opens the export's destination. Of existing files, only an earlier export is overwritten."""
    if path.is_char_device() or path.is_fifo():
        return path.open("wb")
    if not path.parent.is_dir() or path.is_dir():
        raise BadInput(f"{path} is not a place for a file. Name a file in a folder that exists.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as old:
            if header_version(old.readline(HEADER_BYTES)) is None:
                raise BadInput(
                    f"{path} exists and is not an export, so it was left alone. Name another file."
                )
    return atomic_file(path)


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """An export is checked to its end before anything is written, so a pipe is first copied to a file."""
    if path != _STANDARD and not path.is_fifo():
        yield path.resolve()
        return
    with tempfile.NamedTemporaryFile(prefix="engram-import-") as copy:
        with sys.stdin.buffer if path == _STANDARD else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


def _report(verb: str, contents: Contents, then: str, as_json: bool) -> None:
    if as_json:
        say_json(contents)
        return
    say(
        f"{verb}. Facts: {contents.facts}. Messages: {contents.episodes}. Pending: {contents.pending}. {then}"
    )

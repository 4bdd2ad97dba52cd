"""The scheduled look at the drop folders and `ingest.paths`. A file that has not changed is not opened."""

import threading
from pathlib import Path

from engram.base.errors import BadInput
from engram.base.ids import derive_id
from engram.hooks import seen
from engram.hooks.imports import SwitchedOff, queue_part
from engram.hooks.sync_workspace import Workspace, changed_work
from engram.runtime.engine import Engine
from engram.runtime.failures import Problems, as_work_error
from engram.sources.detect import files_under, read_file
from engram.sources.parts import Options, parts_of
from engram.sources.workspace import workspace_of
from engram.text.decoding import UnknownFormat

_scanning = threading.Lock()
"""Several hooks look at the configured paths, often in the same second."""


def scan(engine: Engine, drop_folder: str | None = None) -> None:
    """Queues what is new, for whichever hook its content calls for."""
    with _scanning:
        if drop_folder:
            folder = engine.home.drop / drop_folder
            for path in _listed(engine.problems, folder, workspaces=False) if folder.exists() else ():
                _scan_file(engine, path, expected=True, prose_is_report=drop_folder == "research")
        for configured in engine.settings.ingest.paths:
            for path in _listed(engine.problems, configured, workspaces=True):
                if root := path if path.is_dir() else workspace_of(path):
                    workspace = Workspace.at(engine, root, Options())
                    engine.queue(*changed_work(engine.ledger, engine.problems, workspace))
                else:
                    _scan_file(engine, path, expected=path == configured)


def _listed(problems: Problems, path: Path, *, workspaces: bool) -> list[Path]:
    seen.clear_vanished(problems, path)
    if not path.is_dir():
        return [path]
    try:
        paths = files_under(path, workspaces=workspaces)
    except BadInput as error:
        seen.note_reading(problems, path, "", [str(error)])
        return []
    seen.note_reading(problems, path, "")
    return paths


def _scan_file(engine: Engine, path: Path, *, expected: bool, prose_is_report: bool = False) -> None:
    """`expected`: the user meant this very file, so an unknown format is worth a word in status."""
    settings, key = engine.settings, f"scanned:{derive_id(path)}"
    now = derive_id(seen.signature(path), settings.ingest.fetch, settings.hooks.disabled)
    if seen.is_unchanged(engine.problems, path, engine.ledger.marks.get(key), now):
        return
    try:
        found = read_file(path, engine.zone, prose_is_report=prose_is_report)
        for part in parts_of(found, path):
            queue_part(engine, part, Options())
        problems = found.problems
    except (UnknownFormat, SwitchedOff) as error:
        problems = [str(error)] if expected else []
    except Exception as caught:  # Whatever one file does, the others are read.
        fault = as_work_error(caught)
        problems = [str(fault)]
        if fault.code != "bad_input":
            now = ""  # Not the file's fault, so the next scan tries again.
    engine.ledger.marks.set(key, seen.note_reading(engine.problems, path, now, problems))

"""Export and import on a home whose service is not running."""

import shutil
from pathlib import Path
from typing import IO

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.operations.backup.export import snapshot
from engram.operations.backup.form import Contents
from engram.operations.backup.reader import check_export
from engram.operations.backup.restore import restore
from engram.operations.direct import opened


def export_directly(home: Home, target: IO[bytes]) -> Contents:
    if not home.ledger.exists():
        raise EngramError(f"There is no memory in {home.path} to export. Check ENGRAM_HOME.")
    with opened(home) as engine:
        file, contents = snapshot(engine)
    with file:
        shutil.copyfileobj(file, target)
    return contents


def import_directly(home: Home, path: Path) -> Contents:
    if not home.ledger.exists():
        check_export(path)  # A file that is refused does not even create the home.
    with opened(home) as engine:
        return restore(engine, path)

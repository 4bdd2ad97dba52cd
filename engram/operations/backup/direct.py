"""Export and import on a home whose service is not running."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.operations.backup.export import snapshot
from engram.operations.backup.form import Contents
from engram.operations.backup.reader import check_export
from engram.operations.backup.restore import restore
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error
from engram.settings import load_settings
from engram.storage.home_lock import only_instance
from engram.storage.versions import refuse_newer


def export_directly(home: Home, target: IO[bytes]) -> Contents:
    if not home.ledger.exists():
        raise EngramError(f"There is no memory in {home.path} to export. Check ENGRAM_HOME.")
    with _opened(home) as engine:
        file, contents = snapshot(engine)
    with file:
        shutil.copyfileobj(file, target)
    return contents


def import_directly(home: Home, path: Path) -> Contents:
    if not home.ledger.exists():
        check_export(path)  # A file that is refused does not even create the home.
    with _opened(home) as engine:
        return restore(engine, path)


@contextmanager
def _opened(home: Home) -> Iterator[Engine]:
    refuse_newer(home)
    settings = load_settings(home)
    os.umask(0o077)
    home.create()
    try:
        with only_instance(home), closing(Engine(home, settings)) as engine:
            yield engine
    except EngramError:
        raise
    except Exception as caught:
        raise as_work_error(caught) from None

"""Opening a home whose service is not running."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error
from engram.settings import load_settings
from engram.storage.home_lock import only_instance
from engram.storage.versions import refuse_newer


@contextmanager
def opened(home: Home, *, repair: bool = False) -> Iterator[Engine]:
    refuse_newer(home)
    settings = load_settings(home)
    os.umask(0o077)
    home.create()
    try:
        with only_instance(home), closing(Engine(home, settings, repair=repair)) as engine:
            yield engine
    except EngramError:
        raise
    except Exception as caught:
        raise as_work_error(caught) from None

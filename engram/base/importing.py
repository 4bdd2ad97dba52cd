"""Importing large libraries into a process that will run for long."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Modules never become garbage, so no collection walks through them, during the import or after it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

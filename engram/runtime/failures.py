"""Turning any exception into a failure that is safe to show and says whether to wait."""

import errno
import logging
import sqlite3
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from engram.base.errors import Damaged, EngramError, Unavailable, WorkError
from engram.storage.damage import is_sqlite_damage
from engram.storage.ledger.salvage import LEDGER_DAMAGE

logger = logging.getLogger(__name__)

Problems = dict[str, str]
"""What status shows besides failing work, by topic. Whoever sets one removes it again."""

unexplained = threading.Event()
"""Set by a failure that damaged files could cause, until the stores have been checked."""

_DAMAGE_WORDS = ("corrupt file", "failed to fill whole buffer", "lance error: Not found", "LanceError(Arrow)")
_FULL_ERRNOS = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
# LanceDB and DuckDB report the system's error as text only.
_FULL_WORDS = ("No space left", "File too large", "quota exceeded", "disk is full", "disk I/O error")


def as_work_error(error: Exception) -> WorkError:
    if isinstance(error, WorkError):
        return error
    if isinstance(error, EngramError):
        return WorkError("bad_input", str(error))
    from_storage = isinstance(error, OSError | RuntimeError | sqlite3.Error) or "IO" in type(error).__name__
    full = isinstance(error, OSError) and error.errno in _FULL_ERRNOS
    if full or (from_storage and any(words in str(error) for words in _FULL_WORDS)):
        return Unavailable("disk_full", "The disk is full or cannot be written. Free some space.")
    unexplained.set()
    if is_sqlite_damage(error):
        return Damaged(LEDGER_DAMAGE)
    if from_storage and any(words in str(error) for words in _DAMAGE_WORDS):
        return Unavailable(
            "damaged",
            "A file in lancedb/ is damaged, and what can be read is being saved. Try again in a moment.",
        )
    name = type(error).__name__
    # The message is left out: libraries quote their input in it.
    logger.error("%s at\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
    if isinstance(error, OSError | sqlite3.OperationalError):
        return Unavailable("storage", f"A file could not be used ({name}). See service.log in the home.")
    return WorkError(
        "internal", f"Engram hit a fault of its own ({name}). Please report it with service.log."
    )


@contextmanager
def unless_disk_fails(problems: Problems) -> Iterator[None]:
    """Reports a storage failure in status instead of raising, so that a read is still answered."""
    try:
        yield
    except Exception as caught:
        error = as_work_error(caught)
        if not isinstance(error, Unavailable):
            raise
        problems["disk"] = str(error)

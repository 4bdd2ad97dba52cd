"""The service's log. It holds faults and restarts, and never a user's text."""

import logging
import os
import sys
from contextlib import suppress
from logging.handlers import WatchedFileHandler

from engram.base.home import Home

_LOG_BYTES = 5_000_000


def keep_log(home: Home) -> None:
    """`engram start` sends standard error to the log. In the foreground, both get our lines."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if not (home.log.exists() and os.path.samestat(os.fstat(sys.stderr.fileno()), home.log.stat())):
        handlers.append(WatchedFileHandler(home.log, delay=True))
    for name in ("engram", "uvicorn.error"):
        logger = logging.getLogger(name)
        logger.propagate = False
        logger.setLevel(logging.WARNING)
        for handler in handlers:
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
            logger.addHandler(handler)


def trim_log(home: Home) -> None:
    """In place, because the Prefect server appends to the same open file."""
    with suppress(FileNotFoundError):
        if home.log.stat().st_size > _LOG_BYTES:
            home.log.write_bytes(home.log.read_bytes()[-_LOG_BYTES // 5 :].partition(b"\n")[2])

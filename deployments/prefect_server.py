"""The program that the embedded server's process runs."""

import inspect
import logging
import os
import sys
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock

from engram.base.processes import imports_without_gc, lower_thread_priority

_FIRST_START = "first-start"


def take_write_locks_first() -> bool:
    """Have SQLite transactions wait for each other. False if Prefect's internals have changed.

    Prefect begins most transactions as readers. When two of those go on to write, one fails at once, and the
    retry holds up every trigger for seconds.
    """
    from prefect.server.database import configurations

    sqlite: Any = getattr(configurations, "AioSqliteConfiguration", None)
    begin = getattr(sqlite, "begin_transaction", None)
    if begin is None or "with_for_update" not in inspect.signature(begin).parameters:
        return False
    sqlite.begin_transaction = lambda self, session, with_for_update=False: begin(self, session, True)
    return True


def discard_half_made_database(folder: Path) -> None:
    """Not all of Prefect's migrations can be repeated, so a first start that was cut short begins afresh."""
    if (folder / _FIRST_START).exists() or not (folder / "prefect.db").exists():
        (folder / _FIRST_START).touch()
        for file in folder.glob("prefect.db*"):
            file.unlink()


def _is_news(record: logging.LogRecord) -> bool:
    """A caller that gave up waiting is not worth two hundred lines."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "ClientDisconnect")


def _die_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


def main() -> None:
    lower_thread_priority()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with FileLock("server.lock"):  # A killed service's server may need a moment more to go.
        with imports_without_gc():
            import uvicorn
            from prefect.server.api.server import create_app

        class Server(uvicorn.Server):
            async def main_loop(self) -> None:
                Path(_FIRST_START).unlink(missing_ok=True)
                await super().main_loop()
                # Stopping cancels Prefect's services, and each that is busy would print a long traceback.
                logging.disable(logging.CRITICAL)

        discard_half_made_database(Path())
        take_write_locks_first()
        app = create_app(final=True)
        for name in ("prefect.server", "uvicorn.error"):
            logging.getLogger(name).addFilter(_is_news)
        port = int(sys.argv[1])
        Server(uvicorn.Config(app, "127.0.0.1", port, log_level="warning", timeout_graceful_shutdown=1)).run()


if __name__ == "__main__":
    main()

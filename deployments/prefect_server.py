"""The program that the embedded server's process runs."""

import inspect
import logging
import os
import sqlite3
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from engram.base.home import Home
from engram.base.processes import imports_without_gc, lower_process_priority
from engram.storage.damage import set_aside_damaged_prefect, sqlite_is_sound

_FIRST_START = "first-start"
_CHECK_SECONDS = 15.0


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


def prepare_database(home: Home) -> None:
    if not (home.prefect / _FIRST_START).exists():
        set_aside_damaged_prefect(home)
    discard_half_made_database(home.prefect)


def _end_on_damage(home: Home) -> None:
    """The server would answer 500 for ever. It is started again, and then sets the database aside."""
    pause = _CHECK_SECONDS
    while True:
        time.sleep(pause)
        began = time.monotonic()
        with suppress(sqlite3.Error):
            if not sqlite_is_sound(home.prefect_database):
                os._exit(1)
        pause = max(_CHECK_SECONDS, 200 * (time.monotonic() - began))


def _is_news(record: logging.LogRecord) -> bool:
    """A caller that gave up waiting is not worth two hundred lines."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "ClientDisconnect")


def _die_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


def main() -> None:
    home = Home(Path(os.environ["PREFECT_HOME"]).parent)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with FileLock("server.lock"):  # A killed service's server may need a moment more to go.
        with imports_without_gc():
            import uvicorn
            from prefect.server.api.server import create_app

        class Server(uvicorn.Server):
            async def main_loop(self) -> None:
                lower_process_priority()  # Any sooner, and a busy machine would starve the start.
                Path(_FIRST_START).unlink(missing_ok=True)
                threading.Thread(target=_end_on_damage, args=(home,), daemon=True).start()
                await super().main_loop()
                # Stopping cancels Prefect's services, and each that is busy would print a long traceback.
                logging.disable(logging.CRITICAL)

        prepare_database(home)
        take_write_locks_first()
        app = create_app(final=True)
        for name in ("prefect.server", "uvicorn.error"):
            logging.getLogger(name).addFilter(_is_news)
        port = int(sys.argv[1])
        Server(uvicorn.Config(app, "127.0.0.1", port, log_level="warning", timeout_graceful_shutdown=1)).run()


if __name__ == "__main__":
    main()

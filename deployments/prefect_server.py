"""The program that the embedded server's process runs."""

import inspect
import os
import sys
import threading
from typing import Any

from filelock import FileLock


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


def _die_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


def main() -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with FileLock("server.lock"):  # A killed service's server may need a moment more to go.
        import uvicorn
        from prefect.server.api.server import create_app

        take_write_locks_first()
        app = create_app(final=True)
        port = int(sys.argv[1])
        uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning", timeout_graceful_shutdown=1)


if __name__ == "__main__":
    main()

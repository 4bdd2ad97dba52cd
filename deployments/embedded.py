"""The embedded Prefect server, as a child process that is restarted when it dies and dies with us."""

import logging
import os
import subprocess
import sys
import threading
import time

from engram.base.home import Home
from engram.deployments.address import Address

logger = logging.getLogger(__name__)


class EmbeddedServer:
    def __init__(self, home: Home, address: Address) -> None:
        self._home = home
        self._address = address
        self._stopping = threading.Event()
        self._changing = threading.Lock()
        self._child = self._spawn()
        threading.Thread(target=self._watch, name="prefect-server", daemon=True).start()

    def stop(self) -> None:
        with self._changing:
            self._stopping.set()
            self._child.terminate()
        try:
            self._child.wait(5)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _spawn(self) -> "subprocess.Popen[bytes]":
        origin = self._address.api_url.removesuffix("/api")
        settings = {
            "PREFECT_SERVER_API_AUTH_STRING": self._address.auth or "",
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origin,
            "PREFECT_SERVER_UI_API_URL": "/api",  # Relative, so that it also works through a tunnel.
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(self._home.prefect / "ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": "P2D",
            "PREFECT_SERVER_SERVICES_SCHEDULER_MIN_SCHEDULED_TIME": "PT2M",
            # For the artifacts of runs that a user or an earlier release deleted.
            "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,orphans",
            # These look after workers and pauses, of which there are none.
            "PREFECT_SERVER_SERVICES_PAUSE_EXPIRATIONS_ENABLED": "false",
            "PREFECT_SERVER_SERVICES_REPOSSESSOR_ENABLED": "false",
            "PREFECT_SERVER_SERVICES_CLEANUP_RECONCILER_ENABLED": "false",
            # No work waits for these, and each of their rounds costs an idle machine some CPU time.
            "PREFECT_SERVER_SERVICES_LATE_RUNS_LOOP_SECONDS": "60",
            "PREFECT_SERVER_SERVICES_FOREMAN_LOOP_SECONDS": "60",
            "PREFECT_SERVER_SERVICES_CANCELLATION_CLEANUP_LOOP_SECONDS": "120",
            "PREFECT_SERVER_EVENTS_PROACTIVE_GRANULARITY": "PT30S",
        }
        # Its standard input stays open for as long as this process lives, however that ends.
        return subprocess.Popen(
            [sys.executable, "-m", "engram.deployments.prefect_server", origin.rpartition(":")[2]],
            stdin=subprocess.PIPE,
            cwd=self._home.prefect,
            env=os.environ | settings,
        )

    def _watch(self) -> None:
        pause = 0.0
        while True:
            started = time.monotonic()
            code = self._child.wait()
            pause = 0.2 if time.monotonic() - started > 60 else min(2 * pause + 0.2, 10)
            if self._stopping.wait(pause):
                return
            logger.warning("The Prefect server ended with code %s, and is started again.", code)
            with self._changing:
                if not self._stopping.is_set():
                    if self._child.stdin:
                        self._child.stdin.close()
                    self._child = self._spawn()

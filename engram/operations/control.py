"""Starting and stopping the service in the background."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from engram.base.errors import EngramError
from engram.base.home import Home, ServiceDown
from engram.base.launch import engram_command
from engram.base.remote import refuse_if_joined
from engram.client.connection import Connection
from engram.model import Status
from engram.settings import load_settings
from engram.storage.home_lock import is_locked
from engram.storage.versions import refuse_newer

_START_SECONDS = 180
_STOP_SECONDS = 20


def start(home: Home, port: int | None = None) -> Status:
    """Returns when the service is ready, or answers and says why it is not. Safe when it runs already."""
    refuse_newer(home)
    refuse_if_joined(home)
    is_embedded = load_settings(home).prefect.api_url is None
    home.create()
    child = None if is_locked(home) else _spawn(home, port)
    connection, status = Connection(home, timeout=5), None
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        with suppress(EngramError):
            is_first = status is None
            status = connection.ask(Status, "GET", "/v1/status")
            if status.ready:
                return status
            if is_first and not is_embedded:
                deadline = time.monotonic() + 20
        if (child is None or child.poll() is not None) and not is_locked(home):
            last_line = (
                home.log.read_text(errors="replace").strip().rpartition("\n")[2] if home.log.exists() else ""
            )
            raise ServiceDown(f"Engram did not start. {last_line} See {home.log}.")
        time.sleep(0.2)
    if status is None:
        raise ServiceDown(f"Engram has not answered in {_START_SECONDS} s. See {home.log}.")
    return status


def _spawn(home: Home, port: int | None) -> "subprocess.Popen[bytes]":
    with open(os.open(home.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as log:
        return subprocess.Popen(
            engram_command("serve", *([] if port is None else ["--port", str(port)])),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=home.path,
            env=os.environ | {"ENGRAM_HOME": str(home.path)},
            start_new_session=True,
        )


def stop(home: Home) -> bool:
    """False if it was not running. The pid is trusted only while the lock shows that the service lives."""
    pid, started = None, time.monotonic()
    while is_locked(home):
        waited = time.monotonic() - started
        if pid is None:
            with suppress(ServiceDown):  # It may still be starting.
                pid, started = int(home.service()["pid"]), time.monotonic()
                _send(pid, signal.SIGTERM)
        elif waited > _STOP_SECONDS:
            _send(pid, signal.SIGKILL)
        if waited > 3 * _STOP_SECONDS:
            raise EngramError(f"Something holds {home.lock} and does not stop. End that process.")
    return pid is not None


def _send(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)

"""What makes a service the only one of its home: its lock, its port and its keys."""

import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from filelock import FileLock, Timeout

from engram.errors import EngramError
from engram.files import write_atomically
from engram.home import Home

DEFAULT_PORT = 7437


class AlreadyRunning(EngramError):
    pass


@contextmanager
def only_instance(home: Home) -> Iterator[None]:
    lock = FileLock(home.lock)
    try:
        lock.acquire(timeout=0.5)  # `is_locked` holds it for a moment.
    except Timeout:
        raise AlreadyRunning(
            f"Engram is already running in {home.path}. Use it, or run `engram stop`."
        ) from None
    try:
        home.service_file.unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def is_locked(home: Home) -> bool:
    """Whether a service is alive. The system releases the lock of one that was killed."""
    if not home.path.is_dir():
        return False
    try:
        with FileLock(home.lock, timeout=0.1, poll_interval=0.01):
            return False
    except Timeout:
        return True


def listen(port: int | None) -> socket.socket:
    """With no port given, the usual one if it is free and otherwise any: clients read `service.json`."""
    try:
        return _bound(DEFAULT_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return _bound(0)
        raise EngramError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from None


def free_port(preferred: int) -> int:
    try:
        probe = _bound(preferred)
    except (OSError, OverflowError):
        probe = _bound(0)
    with probe:
        return int(probe.getsockname()[1])


def _bound(port: int) -> socket.socket:
    listener = socket.create_server(("127.0.0.1", port))
    # Connections inherit this. Without it, a small answer waits 40 ms for its headers' acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@dataclass(frozen=True)
class Keys:
    """They last across restarts, so that agents elsewhere and open browsers keep working."""

    token: str
    prefect_auth: str
    instance: str

    @classmethod
    def of(cls, home: Home) -> "Keys":
        path = home.path / "keys.json"
        if path.exists():
            return cls(**json.loads(path.read_text()))
        keys = cls(secrets.token_hex(24), f"engram:{secrets.token_hex(12)}", secrets.token_hex(4))
        write_atomically(path, json.dumps(asdict(keys)))
        return keys

"""The lock by which one process at a time has a home open."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from engram.base.errors import EngramError
from engram.base.home import Home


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

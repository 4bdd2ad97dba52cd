"""Process helpers: liveness, thread priority and faster start-up."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_NICENESS = 5


def is_running(pid: int) -> bool:
    """Whether this user has a process with that id."""
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def lower_thread_priority() -> None:
    """Lower the priority of this thread and those it starts, in favour of recall."""
    if sys.platform == "linux":  # Elsewhere it would lower the whole process.
        with suppress(OSError):
            os.nice(_NICENESS)


def lower_process_priority() -> None:
    """Also that of the threads that run already."""
    if sys.platform == "linux":
        for thread in os.listdir("/proc/self/task"):
            with suppress(OSError):
                os.setpriority(
                    os.PRIO_PROCESS, int(thread), os.getpriority(os.PRIO_PROCESS, int(thread)) + _NICENESS
                )


@contextmanager
def imports_without_gc() -> Iterator[None]:
    """Keeps the garbage collector from scanning the modules imported in the block, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

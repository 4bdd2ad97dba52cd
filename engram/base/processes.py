"""Processes and threads, as the operating system sees them."""

import os
import sys
from contextlib import suppress

_NICENESS = 5


def is_running(pid: int) -> bool:
    """False for another user's process too: none of Engram's is one."""
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def give_way() -> None:
    """Lower the priority of this thread and those it starts, in favour of recall."""
    if sys.platform == "linux":  # Elsewhere it would lower the whole process.
        with suppress(OSError):
            os.nice(_NICENESS)

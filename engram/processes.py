"""Asking after a process that is known only by its id."""

import os


def is_running(pid: int) -> bool:
    """False for another user's process too: none of Engram's is one."""
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True

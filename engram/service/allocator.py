"""Keeping the resident memory of a long-lived, many-threaded process flat.

Every flow run has a thread of its own and LanceDB starts hundreds. Left alone, Arrow's allocator and glibc's
both keep what each of them once used, which comes to gigabytes within a few thousand turns.
"""

import ctypes
import os
import platform

_M_ARENA_MAX = -8
_ARENAS = 2
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_heaps() -> None:
    """Call it before Arrow is imported and before any thread starts."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, _ARENAS)


def return_free_memory() -> None:
    if _glibc:
        _glibc.malloc_trim(0)

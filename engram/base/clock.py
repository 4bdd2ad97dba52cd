"""The time of day, for the whole process. Durations are measured with `time.monotonic` instead."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, tzinfo

_ahead = timedelta()


def now(zone: tzinfo = UTC) -> datetime:
    return (datetime.now(UTC) + _ahead).astimezone(zone)


def timestamp() -> float:
    return time.time() + _ahead.total_seconds()


@contextmanager
def set_to(moment: datetime) -> Iterator[None]:
    """For tests: the clock runs on from `moment`, in every thread, and is put back afterwards."""
    global _ahead
    before, _ahead = _ahead, moment - datetime.now(UTC)
    try:
        yield
    finally:
        _ahead = before


def advance(by: timedelta) -> None:
    """For tests, inside `set_to`."""
    global _ahead
    _ahead += by

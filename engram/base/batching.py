"""Splitting a sequence into batches."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    """Like `itertools.batched`, which Python 3.11 lacks."""
    return (list(items[start : start + size]) for start in range(0, len(items), size))

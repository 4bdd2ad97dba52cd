"""An in-memory cache for anything read from the stores."""

from collections.abc import Callable
from typing import Any, TypeVar

Kept = TypeVar("Kept")


class Cache:
    """Forgetting replaces `engine.cache` as a whole, so nothing in it outlives the text that it came from.

    Take what you need from it before reading the stores: a result that comes too late then goes into the
    old cache, which nobody reads again.
    """

    def __init__(self) -> None:
        self._kept: dict[type, Any] = {}

    def of(self, kind: type[Kept], make: Callable[[], Kept] | None = None) -> Kept:
        """The one value of this type, made at its first use."""
        if kind not in self._kept:
            self._kept.setdefault(kind, (make or kind)())  # Of two threads, the first wins.
        kept: Kept = self._kept[kind]
        return kept

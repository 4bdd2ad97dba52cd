"""Incremental updates for views that are computed from a scope's facts."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.ledger import Ledger

_MOST_CHANGES = 1_000
"""After more, reading everything is as quick."""


class Follower(ABC):
    """Follows the change feed. It lives in `engine.cache`, so forgetting drops it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._position: int | None = None

    @classmethod
    @contextmanager
    def of(cls, engine: Engine, facts: where.Where) -> Iterator[Self]:
        """Yields the cached follower of these facts, up to date and locked."""
        follower = engine.cache.of(_Followers).setdefault((cls, facts), cls())
        assert isinstance(follower, cls)
        with follower._lock:
            follower._catch_up(engine.memories, engine.ledger, where.all_of(where.FACTS, facts))
            yield follower

    def _catch_up(self, memories: Memories, ledger: Ledger, facts: where.Where) -> None:
        feed = ledger.changes
        position = feed.position()  # Before the store, which is written first.
        if self._position is None or position - self._position > _MOST_CHANGES:
            self._drop(None)
            self._read(memories, facts)
        elif position != self._position:
            changed = {change.id for change in feed.since(self._position, _MOST_CHANGES)}
            self._drop(changed)
            self._read(memories, where.all_of(where.one_of("id", changed), facts))
        self._position = position

    @abstractmethod
    def _drop(self, ids: set[str] | None) -> None:
        """Removes these facts from the view, or all of them for None."""

    @abstractmethod
    def _read(self, memories: Memories, facts: where.Where) -> None: ...


class _Followers(dict[tuple[type, where.Where], Follower]):
    pass

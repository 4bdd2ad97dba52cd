"""The stable blocks of recent periods, held in memory."""

import threading
from collections import deque
from dataclasses import dataclass

from engram.domain.note import Note

_KEPT = 256


@dataclass
class Block:
    note: Note
    seq: int
    """The change feed's position when it was built."""
    saved: bool
    copied_chars: int = 0
    """The length of its last copy. A request with a smaller budget gets less of it."""
    screened: object = None
    """The ignored topics that it was last found to be free of."""


class StableBlocks:
    def __init__(self) -> None:
        self.building = threading.Lock()
        """Two first requests at once must get the same block."""
        self.unsaved_copies: deque[Note] = deque(maxlen=1_000)
        """Of the blocks that sessions were given."""
        self._by_period: dict[str, Block] = {}

    def get(self, period_id: str) -> Block | None:
        return self._by_period.get(period_id)

    def put(self, block: Block) -> None:
        self._by_period.pop(block.note.key, None)
        self._by_period[block.note.key] = block
        if len(self._by_period) > _KEPT:
            del self._by_period[next(iter(self._by_period))]

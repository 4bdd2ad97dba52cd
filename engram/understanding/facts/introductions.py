"""Noticing that someone introduces themselves, which starts their profile afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from engram.domain.slots import afresh
from engram.understanding.facts.wishes import Wish

_MESSAGES = 5
_LONGEST_PAUSE = timedelta(minutes=30)
_FAMILIES_WITHOUT_NAME = 3
# "Call me Al, and no emoji" says too little about style to replace all of it.
_RESTATING = ("style/length", "style/tone", "ask_first")


@dataclass
class Introduction:
    """Follows one speaker's messages, since an introduction may run over several."""

    _given: set[str] = field(default_factory=set)
    _messages_left: int = 0
    _last_at: datetime | None = None

    def slots(self, wishes: Sequence[Wish], said_at: datetime) -> list[str]:
        """The slot of each wish in the speaker's next message."""
        families = {wish.family for wish in wishes}
        is_late = self._last_at is not None and said_at - self._last_at > _LONGEST_PAUSE
        is_full = len(families) >= _FAMILIES_WITHOUT_NAME
        if is_late or is_full or "name" in families & self._given:
            self._given, self._messages_left = set(), 0
        if is_full or "name" in families:
            self._messages_left = _MESSAGES
        restated = {wish.family for wish in wishes if wish.slot.startswith(_RESTATING)} - self._given
        fresh = restated if self._messages_left > 0 else set()
        self._given |= families
        self._messages_left -= 1
        self._last_at = said_at
        return [afresh(wish.slot) if wish.family in fresh else wish.slot for wish in wishes]

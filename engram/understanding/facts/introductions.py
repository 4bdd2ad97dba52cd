"""Noticing that someone introduces themselves, which starts their profile afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from engram.domain.slots import afresh
from engram.understanding.facts.profile_entries import ProfileEntry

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

    def slots(self, entries: Sequence[ProfileEntry], said_at: datetime) -> list[str]:
        """The slot of each entry in the speaker's next message."""
        families = {entry.family for entry in entries}
        is_late = self._last_at is not None and said_at - self._last_at > _LONGEST_PAUSE
        is_full = len(families) >= _FAMILIES_WITHOUT_NAME
        if is_late or is_full or "name" in families & self._given:
            self._given, self._messages_left = set(), 0
        if is_full or "name" in families:
            self._messages_left = _MESSAGES
        restated = {entry.family for entry in entries if entry.slot.startswith(_RESTATING)} - self._given
        fresh = restated if self._messages_left > 0 else set()
        self._given |= families
        self._messages_left -= 1
        self._last_at = said_at
        return [afresh(entry.slot) if entry.family in fresh else entry.slot for entry in entries]

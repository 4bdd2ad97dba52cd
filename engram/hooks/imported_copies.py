"""Recognising a live turn that an import of its transcript has stored already."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from engram.domain.payloads import Capture
from engram.domain.record import Record, fingerprint
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.lance.table import id_filters

SAME_MOMENT = timedelta(minutes=10)
"""A host may report a turn when it ends, while its transcript has the time when it began."""
_DISTINCTIVE_CHARS = 16
"""People say shorter things, such as "yes", again and again."""


def imported_copies(engine: Engine, turns: Sequence[Capture]) -> dict[str, str]:
    """For each live episode that is stored already, by its id, the mark that claims the stored one.

    A stored message stands for one live one, so that what is said once more is stored once more.
    """
    live = [episode for turn in turns for episode in turn.episodes]
    could_be = where.all_of(
        where.one_of("scope", {episode.scope for episode in live}),
        where.EPISODES,
        where.equals(imported=True),
    )
    stored: dict[str, list[Record]] = defaultdict(list)
    for some in id_filters({fingerprint(episode.text) for episode in live}, "fingerprint"):
        for other in engine.memories.select(where.all_of(could_be, some)):
            stored[fingerprint(other.text)].append(other)

    copies: dict[str, str] = {}
    for turn in turns:
        pairs: list[tuple[Record, Record]] = []
        # The transcript may end within the turn, so its opening messages are enough.
        for episode in turn.episodes:
            taken = {*copies.values(), *(_mark(other) for _, other in pairs)}
            free = [
                other
                for other in stored[fingerprint(episode.text)]
                if _may_match(episode, other)
                and engine.shared(episode, other)
                and _mark(other) not in taken
                and engine.ledger.marks.get(_mark(other)) in (None, episode.id)
            ]
            if not free:
                break
            pairs.append((episode, min(free, key=lambda other: abs(other.said_at - episode.said_at))))
        is_distinctive = sum(len(episode.text) for episode, _ in pairs) >= _DISTINCTIVE_CHARS
        if is_distinctive or any(_is_certain_match(episode, other) for episode, other in pairs):
            copies |= {episode.id: _mark(other) for episode, other in pairs}
    return copies


def _mark(imported: Record) -> str:
    return f"seen-live:{imported.id}"


def _may_match(live: Record, imported: Record) -> bool:
    same_speaker = (live.scope, live.role, live.sender) == (imported.scope, imported.role, imported.sender)
    return same_speaker and (live.session == imported.session or _close_in_time(live, imported))


def _is_certain_match(live: Record, imported: Record) -> bool:
    same_id = live.message is not None and live.message == imported.message
    return same_id or (_close_in_time(live, imported) and live.said_at <= imported.received_at)


def _close_in_time(live: Record, imported: Record) -> bool:
    return abs(live.said_at - imported.said_at) <= SAME_MOMENT

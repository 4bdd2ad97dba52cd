"""Turning messages into episodes, for live turns and imports alike."""

from collections.abc import Sequence

from engram.base import limits
from engram.base.ids import derive_id
from engram.domain.outcome import Edit
from engram.domain.payloads import Capture
from engram.domain.record import Record
from engram.recall.neighbours import keyword_context
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.sessions import Period
from engram.text.chunks import chunk
from engram.text.redact import redact
from engram.text.terms import terms
from engram.text.wrappers import strip_wrappers

OVERFLOW = "overflow"
"""The tag of a long message's later pieces: they are searchable, but no facts are drawn from them."""
_PIECES_OBSERVED = 4
START = 4
"""How many episodes are the start of a thread, where a speaker's opening is looked for."""
_SPARE_TERMS = 3
"""A message with more words of its own than this may say something else too."""


def clean(text: str) -> str:
    return redact(strip_wrappers(text)).strip()


def split_message(message: Record) -> list[Record]:
    """A cleaned message as one or more episodes."""
    return [
        message.model_copy(
            update={
                "id": derive_id(message.id, index) if index else message.id,
                "text": piece,
                "tags": [OVERFLOW] if index >= _PIECES_OBSERVED else [],
            }
        )
        for index, piece in enumerate(chunk(message.text, limits.EPISODE_CHARS))
    ]


def link_neighbours(new: Sequence[Record], stored: Sequence[Record]) -> list[Edit]:
    """Fill in the new episodes' `context`, and return the edits that their stored neighbours need."""
    by_position = {(episode.thread, episode.seq): episode for episode in [*stored, *new]}

    def context(episode: Record) -> str:
        before, after = (by_position.get((episode.thread, episode.seq + step)) for step in (-1, 1))
        return keyword_context(before, episode, after)

    for episode in new:
        episode.context = context(episode)
    beside_new = {(episode.thread, episode.seq + step) for episode in new for step in (-1, 1)}
    new_ids = {episode.id for episode in new}
    return [
        Edit(id=episode.id, context=context(episode))
        for episode in stored
        if (episode.thread, episode.seq) in beside_new and episode.id not in new_ids
    ]


def episodes_of(memories: Memories, thread: str, after: int, through: int) -> list[Record]:
    """A range of a thread's episodes, in order, superseded ones included."""
    some = where.all_of(where.equals(kind="episode", thread=thread), where.between("seq", after + 1, through))
    return sorted(memories.select(some), key=lambda episode: episode.seq)


def start_of(memories: Memories, thread: str, loaded: Sequence[Record]) -> list[Record]:
    """A thread's first episodes. They are read only if those `loaded`, which are in order, begin later."""
    if loaded and loaded[0].seq > 1:
        return episodes_of(memories, thread, 0, START)
    return [episode for episode in loaded if episode.seq <= START]


def thread_tail(memories: Memories, ledger: Ledger, period: Period, count: int) -> list[Record]:
    """A period's last messages, those that `capture` has yet to store included."""
    after = period.last_seq - count
    # The ledger is read first, because messages move from there to the store.
    waiting = map(Capture.model_validate_json, ledger.work.payloads("capture", thread=period.id))
    episodes = {e.id: e for turn in waiting for e in turn.episodes if e.seq > after}
    episodes |= {episode.id: episode for episode in episodes_of(memories, period.id, after, period.last_seq)}
    return sorted((e for e in episodes.values() if OVERFLOW not in e.tags), key=lambda episode: episode.seq)


def facts_drawn_from(memories: Memories, episodes: Sequence[Record]) -> list[Record]:
    """All facts extracted from these episodes, with no access check. No summaries or withdrawn facts."""
    if not episodes:
        return []
    drawn = where.all_of(
        where.one_of("scope", {episode.scope for episode in episodes}),
        where.FACTS,
        where.negate(where.SUMMARIES),
        where.NOT_WITHDRAWN,
        where.has_any("evidence", (episode.id for episode in episodes)),
    )
    return memories.select(drawn)


def saying_nothing_else(memories: Memories, fact: Record) -> list[Record]:
    """The source messages of `fact` that say little else, and so can be superseded with it."""
    current = where.all_of(where.equals(scope=fact.scope), where.EPISODES, where.CURRENT)
    sources = list(memories.get(fact.evidence, current).values())
    others = [each for each in facts_drawn_from(memories, sources) if each.id != fact.id and each.is_current]
    needed = {key for each in others for key in each.evidence}
    stated = set(terms(f"{fact.text} {fact.quote or ''}"))
    return [s for s in sources if s.id not in needed and len(set(terms(s.text)) - stated) <= _SPARE_TERMS]


def still_true(memories: Memories, episodes: Sequence[Record]) -> list[Record]:
    """The episodes, without those that state something corrected, replaced or expired since."""
    facts = facts_drawn_from(memories, episodes)
    outdated = {key for fact in facts if not fact.is_current for key in fact.evidence}
    return [episode for episode in episodes if episode.status != "superseded" and episode.id not in outdated]


def only_expired(memories: Memories, episodes: Sequence[Record]) -> set[str]:
    """Ids of the episodes in which nothing was superseded: `still_true` drops these only for expiry."""
    facts = facts_drawn_from(memories, episodes)
    taken_back = {key for fact in facts if fact.status == "superseded" for key in fact.evidence}
    return {episode.id for episode in episodes if episode.is_current} - taken_back

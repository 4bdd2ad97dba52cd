"""Turning messages into episodes, for live turns and imports alike."""

from collections.abc import Sequence

from engram import limits
from engram.ids import derive_id
from engram.recall.neighbours import keyword_context
from engram.store.record import Record
from engram.text.chunks import chunk
from engram.text.redact import redact
from engram.text.wrappers import strip_wrappers
from engram.work.outcome import Edit

OVERFLOW = "overflow"
"""The tag of a long message's later pieces: they are searchable, but no facts are drawn from them."""
_PIECES_OBSERVED = 4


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
    by_place = {(episode.thread, episode.seq): episode for episode in [*stored, *new]}

    def context(episode: Record) -> str:
        before, after = (by_place.get((episode.thread, episode.seq + step)) for step in (-1, 1))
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

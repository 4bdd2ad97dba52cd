"""An assistant's message together with the message that it answers."""

from collections.abc import Sequence

from engram.domain.record import Record
from engram.runtime.engine import Engine
from engram.storage.lance import where

_PIECES = 6
"""A long message is stored in pieces, so its question can be several places back."""


def questions_of(engine: Engine, records: Sequence[Record], visible: where.Where) -> dict[str, Record]:
    """By the id of each assistant's message among `records`. They are of every status."""
    answers = [record for record in records if record.role == "assistant" and record.thread]
    near = _episodes(engine, visible, [(answer, answer.seq - _PIECES, answer.seq - 1) for answer in answers])
    found = {}
    for answer in answers:
        before = (near.get((answer.thread, answer.seq - step)) for step in range(1, _PIECES + 1))
        # A gap is a forgotten message, and whatever came before it was not the question.
        question = next((each for each in before if each is None or each.role == "user"), None)
        if question:
            found[answer.id] = question
    return found


def answers_to(engine: Engine, questions: Sequence[Record], visible: where.Where) -> dict[str, Record]:
    """By the id of each question that has one."""
    near = _episodes(engine, visible, [(each, each.seq + 1, each.seq + 1) for each in questions])
    following = {each.id: near.get((each.thread, each.seq + 1)) for each in questions}
    return {key: answer for key, answer in following.items() if answer and answer.role == "assistant"}


def _episodes(
    engine: Engine, visible: where.Where, ranges: Sequence[tuple[Record, int, int]]
) -> dict[tuple[str | None, int], Record]:
    if not ranges:
        return {}
    places = where.any_of(
        *(
            where.all_of(where.equals(thread=r.thread), where.between("seq", low, high))
            for r, low, high in ranges
        )
    )
    episodes = engine.memories.select(where.all_of(visible, where.EPISODES, places))
    return {(episode.thread, episode.seq): episode for episode in episodes}

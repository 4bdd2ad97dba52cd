"""An assistant's message together with the message that it answers."""

from collections.abc import Sequence

from engram.domain.record import Record
from engram.storage.lance import where
from engram.storage.lance.memories import Memories

_PIECES = 6
"""A long message is stored in pieces, so its question can be several places back."""


def questions_of(memories: Memories, records: Sequence[Record], visible: where.Where) -> dict[str, Record]:
    """The message that each assistant's message answers, by the answer's id. Superseded ones too."""
    answers = [record for record in records if record.role == "assistant" and record.thread]
    near = _episodes(
        memories, visible, [(answer, answer.seq - _PIECES, answer.seq - 1) for answer in answers]
    )
    found = {}
    for answer in answers:
        before = (near.get((answer.thread, answer.seq - step)) for step in range(1, _PIECES + 1))
        # A gap is a forgotten message, and whatever came before it was not the question.
        question = next((each for each in before if each is None or each.role == "user"), None)
        if question:
            found[answer.id] = question
    return found


def answers_to(memories: Memories, questions: Sequence[Record], visible: where.Where) -> dict[str, Record]:
    """The assistant's answer to each question that has one, by the question's id."""
    near = _episodes(memories, visible, [(each, each.seq + 1, each.seq + 1) for each in questions])
    following = {each.id: near.get((each.thread, each.seq + 1)) for each in questions}
    return {key: answer for key, answer in following.items() if answer and answer.role == "assistant"}


def _episodes(
    memories: Memories, visible: where.Where, ranges: Sequence[tuple[Record, int, int]]
) -> dict[tuple[str | None, int], Record]:
    if not ranges:
        return {}
    places = where.any_of(
        *(
            where.all_of(where.equals(thread=r.thread), where.between("seq", low, high))
            for r, low, high in ranges
        )
    )
    episodes = memories.select(where.all_of(visible, where.EPISODES, places))
    return {(episode.thread, episode.seq): episode for episode in episodes}

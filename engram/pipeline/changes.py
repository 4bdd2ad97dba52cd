"""Queueing a look at each message that says something has changed.

Facts are drawn from messages some turns later, and from several conversations at once. So such a message is
tagged, and looked at again whenever a fact from before it is stored.
"""

from collections.abc import Iterator, Sequence

from engram.domain.fact_life import SPOKEN
from engram.domain.outcome import NewWork
from engram.domain.payloads import LearnCorrection
from engram.domain.record import Record
from engram.runtime.episodes import OVERFLOW
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.understanding.changes.reading import changes_in

ANNOUNCES = "announces"
"""The tag of such a message."""
_WEIGHT = 20
_MOST_AGAIN = 200


def announces_change(record: Record) -> bool:
    is_users = record.origin == "user" and (record.kind == "episode" or record.source_kind == "api")
    return is_users and OVERFLOW not in record.tags and bool(changes_in(record.text))


def work_on_changes(memories: Memories, added: Sequence[Record]) -> Iterator[NewWork]:
    """For the records that have just been written."""
    facts = [r for r in added if r.kind == "fact" and r.source_kind in SPOKEN and not r.is_summary]
    due = [r for r in added if ANNOUNCES in r.tags or (r.source_kind == "api" and announces_change(r))]
    if facts:
        later = where.all_of(
            where.one_of("scope", {fact.scope for fact in facts}),
            where.between("said_at", min(fact.said_at for fact in facts), None),
            where.EPISODES,
            where.has_any("tags", [ANNOUNCES]),
        )
        messages = sorted(memories.select(later), key=lambda message: (message.said_at, message.seq))
        due += [message for message in messages if any(_follows(message, f) for f in facts)][:_MOST_AGAIN]
    is_bulk = all(record.imported for record in added)
    for said in due:
        yield NewWork.of(
            "learn-correction",
            LearnCorrection(episode=said.id, is_change=True),
            scope=said.scope,
            thread=said.thread,
            key=said.id,
            bulk=is_bulk,
            weight=_WEIGHT,
        )


def _follows(message: Record, fact: Record) -> bool:
    return message.scope == fact.scope and fact.said_at <= message.said_at and message.id not in fact.evidence

"""A confirmed plan as batches of work, and what each batch writes."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from engram.base.batching import batched
from engram.domain.note import Note
from engram.domain.outcome import Edit, NewWork, Outcome
from engram.domain.payloads import DetectConflicts, Payload
from engram.domain.record import WITHDRAWN, AnyRecord, Record
from engram.domain.text_fields import Label
from engram.hooks.relearn.judging import Verdict
from engram.hooks.relearn.protection import from_the_same_words, protected_ids
from engram.runtime.engine import Engine
from engram.runtime.episodes import facts_drawn_from
from engram.storage.lance import where

BATCH = 200
_WEIGHT = 4
"""The weight of one change. A run then takes 500, and holds the write lock for about a second."""


class Relearn(Payload):
    scope: Label
    withdraw: list[Label] = Field(default_factory=list)
    restore: list[Label] = Field(default_factory=list)
    add: list[AnyRecord] = Field(default_factory=list)
    tasks: list[Note] = Field(default_factory=list)

    def as_work(self) -> NewWork:
        changes = len(self.withdraw) + len(self.restore) + len(self.add) + len(self.tasks)
        return NewWork.of("relearn", self, scope=self.scope, bulk=True, weight=_WEIGHT * changes)


def batches(scope: str, verdict: Verdict, tasks: list[Note]) -> Iterator[Relearn]:
    """Withdrawals go first, or a new fact would be merged into an old one or lose to a false correction."""
    for facts in batched(verdict.withdraw, BATCH):
        yield Relearn(scope=scope, withdraw=[fact.id for fact in facts])
    for facts in batched(verdict.restore, BATCH):
        yield Relearn(scope=scope, restore=[fact.id for fact in facts])
    for facts in batched(verdict.add, BATCH):
        yield Relearn(scope=scope, add=facts)
    if tasks:
        yield Relearn(scope=scope, tasks=tasks)


def outcome_of(engine: Engine, batch: Relearn) -> Outcome:
    """Leaves out whatever the user has changed since the plan was made. Hold the write lock."""
    memories, scope = engine.memories, engine.scope(batch.scope)
    messages = memories.get(key for fact in batch.add if not fact.is_summary for key in fact.evidence)
    withdrawn = memories.get(batch.withdraw).values()
    outdated = memories.get((key for fact in batch.add for key in fact.supersedes), where.CURRENT).values()
    superseders = memories.select(where.has_any("supersedes", batch.restore))
    siblings = facts_drawn_from(engine.memories, list(messages.values()))
    own = protected_ids(memories, engine.ledger, scope, [*withdrawn, *outdated, *superseders, *siblings])
    upheld = {key for fact in superseders if fact.id in own for key in fact.supersedes}
    restored = [key for key in batch.restore if key not in upheld]
    settled = [fact for fact in siblings if fact.id in own]
    added = [fact for fact in batch.add if _may_add(fact, messages.keys() >= set(fact.evidence), settled)]
    replaced = {key for fact in added for key in fact.supersedes} - own
    edits = [
        *(
            Edit(id=fact.id, status="superseded", tags=list(dict.fromkeys([*fact.tags, WITHDRAWN])))
            for fact in withdrawn
            if fact.id not in own
        ),
        *(Edit(id=fact.id, status="superseded") for fact in outdated if fact.id in replaced),
        *(Edit(id=key, status="active") for key in restored),
    ]
    outcome = Outcome(add=added, edit=edits, notes=batch.tasks)
    if restored:
        outcome.follow_on.append(NewWork.of("detect-conflicts", DetectConflicts(ids=restored), bulk=True))
    return outcome


def _may_add(fact: Record, has_message: bool, settled: Sequence[Record]) -> bool:
    if fact.is_summary:
        return True
    return has_message and not any(from_the_same_words(fact, other) for other in settled)

"""Listing the open conflicts, and settling one on the user's word."""

from typing import Literal

from engram.base.errors import AlreadyDone, NotFound
from engram.domain import fact_life
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import DetectConflicts
from engram.domain.record import Record
from engram.model import Conflict
from engram.model.session import OWNER
from engram.operations.old_values import retire_old_value
from engram.pipeline.commit import commit
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.storage.lance.memories import Memories
from engram.storage.ledger.conflicts import ConflictRow
from engram.storage.ledger.ledger import Ledger
from engram.understanding.conflicts.verdict import is_personal
from engram.understanding.corrections.swaps import meaning

Keep = Literal["old", "new", "both"]
_UNKNOWN = "There is no such conflict here. Run `engram conflicts` to list the open ones."
_ENDINGS = {
    "old": "was resolved already, in favour of the old fact",
    "new": "was resolved already, in favour of the new fact",
    "both": "was resolved already, by keeping both facts",
    "moot": "has ended already, because one of its facts was replaced or forgotten",
}


def open_conflicts(memories: Memories, ledger: Ledger, scope: str) -> list[Conflict]:
    """A scope's unresolved conflicts, oldest first."""
    rows = ledger.conflicts.open_in(scope)
    facts = memories.get(key for row in rows for key in (row.old, row.new))
    return [_shown(row, facts) for row in rows if {row.old, row.new} <= facts.keys()]


def resolve(engine: Engine, caller: Caller, conflict_id: str, keep: Keep) -> Conflict:
    with engine.writing:
        row = engine.ledger.conflicts.get(conflict_id)
        if row is None or engine.scope(row.scope) != caller.scope:
            raise NotFound(_UNKNOWN)
        facts = engine.memories.get([row.old, row.new], caller.viewer.visible())
        if (len(facts) < 2 and row.kept is None) or not all(has_a_say(caller, f) for f in facts.values()):
            raise NotFound(_UNKNOWN)
        if row.kept is not None:
            raise AlreadyDone(f"That conflict {_ENDINGS[row.kept]}. To change it, say what is true now.")
        old, new = facts[row.old], facts[row.new]
        if keep == "both":
            outcome = _keep_both(engine.ledger, row)
        else:
            outcome = _keep_one(engine, *((old, new) if keep == "old" else (new, old)))
        outcome.resolved[row.id] = keep
        commit(engine, outcome)
        return _shown(row, engine.memories.get(facts))


def _shown(row: ConflictRow, facts: dict[str, Record]) -> Conflict:
    return Conflict(id=row.id, old=facts[row.old].to_memory(), new=facts[row.new].to_memory())


def has_a_say(caller: Caller, fact: Record) -> bool:
    """In a group, what a member said about themselves is for them or the owner to settle."""
    return caller.user == OWNER or fact.sender in (None, caller.user) or not is_personal(meaning(fact.text))


def _keep_both(ledger: Ledger, row: ConflictRow) -> Outcome:
    others = [(other.old, other.new) for other in ledger.conflicts.open_in(row.scope) if other.id != row.id]
    return Outcome(edit=fact_life.keep_both((row.old, row.new), others))


def _keep_one(engine: Engine, winner: Record, loser: Record) -> Outcome:
    outcome = retire_old_value(engine, loser, winner)
    outcome.edit += fact_life.keep_one(winner, loser)
    # The loser's other conflicts end with it, and their facts may be at odds with the winner too.
    outcome.follow_on.append(NewWork.of("detect-conflicts", DetectConflicts(ids=[winner.id])))
    return outcome

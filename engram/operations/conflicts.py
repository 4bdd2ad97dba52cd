"""Listing the open conflicts, and settling one on the user's word."""

from typing import Literal

from engram.base.errors import AlreadyDone, NotFound
from engram.domain.importance import strengthened
from engram.domain.outcome import Edit, NewWork, Outcome
from engram.domain.payloads import DetectConflicts
from engram.domain.record import Record
from engram.model import Conflict
from engram.model.session import OWNER
from engram.pipeline.commit import commit
from engram.runtime.engine import Engine
from engram.runtime.places import Place
from engram.storage.lance import where
from engram.storage.ledger.conflicts import ConflictRow
from engram.text.terms import terms
from engram.understanding.conflicts.verdict import is_personal
from engram.understanding.corrections.swaps import meaning

Keep = Literal["old", "new", "both"]
_SPARE_TERMS = 3
"""A message with more words of its own than this may say something else too."""
_UNKNOWN = "There is no such conflict here. Run `engram conflicts` to list the open ones."
_ENDINGS = {
    "old": "was resolved already, in favour of the old fact",
    "new": "was resolved already, in favour of the new fact",
    "both": "was resolved already, by keeping both facts",
    "moot": "has ended already, because one of its facts was replaced or forgotten",
}


def open_conflicts(engine: Engine, scope: str) -> list[Conflict]:
    """Oldest first."""
    rows = engine.ledger.conflicts.open_in(scope)
    facts = engine.memories.get(key for row in rows for key in (row.old, row.new))
    return [_shown(row, facts) for row in rows if {row.old, row.new} <= facts.keys()]


def resolve(engine: Engine, place: Place, conflict_id: str, keep: Keep) -> Conflict:
    with engine.writing:
        row = engine.ledger.conflicts.get(conflict_id)
        if row is None or engine.scope(row.scope) != place.scope:
            raise NotFound(_UNKNOWN)
        facts = engine.memories.get([row.old, row.new], place.viewer.visible())
        if (len(facts) < 2 and row.kept is None) or not all(_has_a_say(place, f) for f in facts.values()):
            raise NotFound(_UNKNOWN)
        if row.kept is not None:
            raise AlreadyDone(f"That conflict {_ENDINGS[row.kept]}. To change it, say what is true now.")
        old, new = facts[row.old], facts[row.new]
        if keep == "both":
            outcome = _keep_both(engine, row)
        else:
            outcome = keep_one(engine, *((old, new) if keep == "old" else (new, old)))
        outcome.resolved[row.id] = keep
        commit(engine, outcome)
        return _shown(row, engine.memories.get(facts))


def _shown(row: ConflictRow, facts: dict[str, Record]) -> Conflict:
    return Conflict(id=row.id, old=facts[row.old].to_memory(), new=facts[row.new].to_memory())


def _has_a_say(place: Place, fact: Record) -> bool:
    """In a group, what a member said about themselves is for them or the owner to settle."""
    return place.user == OWNER or fact.sender in (None, place.user) or not is_personal(meaning(fact.text))


def _keep_both(engine: Engine, row: ConflictRow) -> Outcome:
    others = [other for other in engine.ledger.conflicts.open_in(row.scope) if other.id != row.id]
    disputed = {key for other in others for key in (other.old, other.new)}
    return Outcome(edit=[Edit(id=key, status="active") for key in (row.old, row.new) if key not in disputed])


def keep_one(engine: Engine, winner: Record, loser: Record) -> Outcome:
    """The commit makes the winner active again, unless it is in another conflict too."""
    return Outcome(
        edit=[
            Edit(id=loser.id, status="superseded"),
            Edit(id=winner.id, importance=strengthened(winner.importance), also_supersedes=[loser.id]),
            *(Edit(id=episode.id, status="superseded") for episode in _stating_only(engine, loser)),
        ],
        # The loser's other conflicts end with it, and their facts may be at odds with the winner too.
        follow_on=[NewWork.of("detect-conflicts", DetectConflicts(ids=[winner.id]))],
    )


def _stating_only(engine: Engine, fact: Record) -> list[Record]:
    current = where.all_of(where.equals(scope=fact.scope), where.CURRENT)
    episodes = engine.memories.get(fact.evidence, where.all_of(current, where.EPISODES))
    resting_on = where.all_of(
        current,
        where.FACTS,
        where.has_any("evidence", episodes),
        where.negate(where.any_of(where.equals(id=fact.id), where.SUMMARIES)),
    )
    needed = {key for other in engine.memories.select(resting_on) for key in other.evidence}
    stated = {*terms(fact.text), *terms(fact.quote or "")}
    return [
        episode
        for episode in episodes.values()
        if episode.id not in needed and len(set(terms(episode.text)) - stated) <= _SPARE_TERMS
    ]

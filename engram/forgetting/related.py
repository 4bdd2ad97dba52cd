"""Finds memories related to those forgotten by id. They are only suggested, and not removed."""

from collections.abc import Iterator, Sequence

from engram.domain.record import Record
from engram.forgetting.eraser import is_statement
from engram.forgetting.plan import Plan
from engram.model import Memory
from engram.runtime.callers import Caller
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.text.terms import terms

_MOST = 50
_LOOKED_UP = 20
"""Of the named facts. Each takes two searches."""
_CANDIDATES = 10
_SAME_MEANING = 0.6
_SAME_WORDS = 0.66


def related_to(
    memories: Memories, caller: Caller, plan: Plan, ids: Sequence[str], own_only: bool
) -> list[Memory]:
    """Earlier versions, then what says much the same, then the messages that those came from."""
    visible = where.all_of(
        where.one_of("scope", plan.boundary.scopes),
        caller.viewer.visible(),
        where.equals(sender=caller.user) if own_only else None,
    )
    named = [record for key in ids if (record := plan.removed.get(key)) and is_statement(record)]
    earlier = list(_earlier_versions(memories, named, visible))
    said = where.all_of(visible, where.any_of(where.equals(origin="user"), where.FACTS))
    said = where.all_of(said, where.negate(where.any_of(where.SUMMARIES, where.equals(origin="external"))))
    own = [fact for fact in named if fact.origin != "external"][:_LOOKED_UP]
    similar = [other for fact in own for other in _similar(memories, fact, said)]
    sources = memories.get(
        (key for f in earlier for key in f.evidence), where.all_of(visible, where.EPISODES)
    )
    # A message goes with the fact that was drawn from it.
    covered = {key for fact in (*named, *similar) for key in fact.evidence}
    found = {r.id: r for r in [*earlier, *(r for r in similar if r.id not in covered), *sources.values()]}
    left = (plan.changed.get(key, (r, r))[1] for key, r in found.items() if key not in plan.removed)
    return [record.to_memory() for record in left][:_MOST]


def _earlier_versions(memories: Memories, facts: Sequence[Record], visible: where.Where) -> Iterator[Record]:
    seen = {fact.id for fact in facts}
    while ids := {key for fact in facts for key in fact.supersedes} - seen:
        seen |= ids
        facts = list(memories.get(ids, visible).values())
        yield from facts


def _similar(memories: Memories, fact: Record, condition: where.Where) -> Iterator[Record]:
    """Records similar to `fact`. It uses the stored vector, so no embedder is sent the forgotten text."""
    words = set(terms(fact.text))
    found = memories.matching(list(words), condition, _CANDIDATES)
    if (vector := memories.vectors([fact.id]).get(fact.id)) is not None:
        found |= memories.near(vector, condition, _CANDIDATES)
    cosines = [0.0] * len(found) if vector is None else found.cosines(vector).tolist()
    for row, cosine in enumerate(cosines):
        other = found.record(row)
        shared = len(words.intersection(terms(other.text)))
        is_similar = cosine >= _SAME_MEANING or shared >= max(2, _SAME_WORDS * len(words))
        if is_similar and (None in (fact.sender, other.sender) or fact.same_person(other)):
            yield other

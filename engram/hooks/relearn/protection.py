"""Which facts the user wrote or decided on. Relearning leaves those as they are."""

from collections.abc import Sequence

from engram.domain.record import REFLECTION, Record
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.lance.table import id_filters
from engram.storage.ledger.ledger import Ledger
from engram.text.terms import terms


def protected_ids(memories: Memories, ledger: Ledger, scope: str, facts: Sequence[Record]) -> set[str]:
    """The ids of those that the user stored, wrote in a file, edited, pinned or decided on."""
    cited = id_filters(key for fact in facts for key in fact.evidence)
    messages = {key for some in cited for key in memories.ids(where.all_of(some, where.EPISODES))}
    # Storing what is known already adds evidence that is no message.
    stored = {
        fact.id
        for fact in facts
        if fact.source_kind != "conversation"
        or fact.pinned
        or not (messages.issuperset(fact.evidence) or fact.is_summary or REFLECTION in fact.tags)
    }
    own = stored | ledger.conflicts.resolved_facts(scope)
    edits = where.any_of(where.equals(source_kind="api"), where.one_of("id", own))
    rows = memories.columns(["supersedes"], where.all_of(where.equals(scope=scope), where.FACTS, edits))
    edited = {key for keys in rows["supersedes"].to_pylist() for key in keys}
    return (own | edited) & {fact.id for fact in facts}


def from_the_same_words(new: Record, stored: Record) -> bool:
    """Whether both were drawn from one part of one message, however they are worded."""
    if new.evidence[0] not in stored.evidence:
        return False
    ours, theirs = (set(terms(fact.quote or fact.text)) for fact in (new, stored))
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))

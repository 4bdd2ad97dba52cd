"""Giving stored records their vectors, and facts their entities and weight."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from engram.base.errors import Unavailable
from engram.domain.importance import first_importance
from engram.domain.outcome import Edit, NewWork, Outcome
from engram.domain.payloads import DetectConflicts, Enrich
from engram.domain.record import REFLECTION, SUMMARY, Record
from engram.inference.models import Models
from engram.recall.neighbours import text_to_embed
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.text.terms import terms
from engram.text.words import is_common_word
from engram.understanding.entities import best_spelling, entity_key, find_entities

_ENTITIES = 20
_MENTIONS = 200
_RECURRING = 0.05
"""Added to the importance of a fact about somebody or something that came up before."""

Spellings = dict[str, dict[str, str]]
"""By scope and entity key, the spelling in use."""


@dataclass
class Enriching:
    work: Enrich
    facts: list[Record]
    unembedded: list[Record]
    outcome: Outcome = field(default_factory=Outcome)


def read_records(engine: Engine, work: Enrich) -> Enriching:
    records = engine.memories.get(work.ids)
    embedded = set()
    if engine.vectors_are_current:
        embedded = set(
            engine.memories.ids(where.all_of(where.one_of("id", records), where.equals(embedded=True)))
        )
    facts = [record for record in records.values() if record.kind == "fact" and not work.vectors_only]
    return Enriching(work, facts, [record for record in records.values() if record.id not in embedded])


def entity_names(memories: Memories, condition: where.Where) -> list[str]:
    rows = memories.columns(["entities"], where.all_of(condition, where.FACTS))
    return list(rows["entities"].combine_chunks().flatten().unique().to_pylist())


def link_entities(memories: Memories, enriching: Enriching, spellings: Spellings) -> Enriching:
    """`spellings` is shared by the jobs of one run."""
    fresh: dict[str, list[str]] = defaultdict(list)
    for fact in enriching.facts:
        if fact.scope not in spellings:
            # Not from bookmarks: their thousands of tags are common words more than names.
            own = where.all_of(where.equals(scope=fact.scope), where.negate(where.equals(origin="external")))
            names = sorted(entity_names(memories, own), key=str.islower)
            spellings[fact.scope] = {entity_key(name): name for name in reversed(names)}
        known = spellings[fact.scope]
        edit = _with_entities(fact, known)
        if fact.origin != "external":
            fresh[fact.scope] += [name for name in edit.entities or () if entity_key(name) not in known]
            known |= {entity_key(name): name for name in edit.entities or ()}
        enriching.outcome.edit.append(edit)
    for scope, names in fresh.items():
        enriching.outcome.edit += _earlier_mentions(memories, scope, names, spellings[scope])
    if ids := [fact.id for fact in enriching.facts if _can_conflict(fact)]:
        bulk = all(fact.imported for fact in enriching.facts)
        work = NewWork.of("detect-conflicts", DetectConflicts(ids=ids), bulk=bulk, weight=len(ids))
        enriching.outcome.follow_on.append(work)
    return enriching


def _earlier_mentions(
    memories: Memories, scope: str, names: Sequence[str], known: Mapping[str, str]
) -> Iterator[Edit]:
    """Link the facts that had these names in lower case before anything showed them to be names."""
    words = [term for name in names if not is_common_word(name) for term in terms(name)]
    rows = memories.matching(words, where.all_of(where.equals(scope=scope), where.OWN_FACTS), _MENTIONS)
    keys = set(map(entity_key, names))
    for fact in map(rows.record, range(len(rows))):
        linked = _with_entities(fact, known).entities or []
        if keys & set(map(entity_key, linked)) - set(map(entity_key, fact.entities)):
            yield Edit(id=fact.id, entities=linked)


def _with_entities(fact: Record, known: Mapping[str, str]) -> Edit:
    found = [] if fact.type in ("error", SUMMARY) else find_entities(fact.text, known)
    names: dict[str, str] = {}
    for name in [*fact.entities, *found]:
        if key := entity_key(name):
            names.setdefault(key, best_spelling([known.get(key, name), name]))
    edit = Edit(id=fact.id, entities=list(names.values())[: max(_ENTITIES, len(fact.entities))])
    if fact.origin != "external" and fact.type in ("observation", "insight") and names.keys() & known.keys():
        edit.importance = max(fact.importance, first_importance(fact.type, fact.priority) + _RECURRING)
    return edit


def _can_conflict(fact: Record) -> bool:
    derived = fact.type in (SUMMARY, "error") or REFLECTION in fact.tags
    return fact.origin != "external" and fact.is_current and not derived


def embed_records(models: Models, enriching: Enriching) -> Outcome:
    outcome = enriching.outcome
    records = [record for record in enriching.unembedded if record.id not in outcome.vectors]
    if not enriching.unembedded and not enriching.facts:
        return Outcome(skipped="nothing_new")
    try:
        vectors = models.embedder.embed([text_to_embed(record) for record in records]) if records else ()
        outcome.vectors |= {record.id: vector for record, vector in zip(records, vectors, strict=True)}
    except Unavailable:
        if not enriching.facts:
            raise
        # Entities and conflicts need not wait for the embedder.
        outcome.follow_on.append(embedding_work(records))
    return outcome


def embedding_work(records: Sequence[Record]) -> NewWork:
    work = Enrich(ids=[record.id for record in records], vectors_only=True)
    return NewWork.of("enrich", work, bulk=all(record.imported for record in records), weight=len(records))

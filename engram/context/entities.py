"""What is current about the people, places and projects that a message names."""

from collections.abc import Iterator

from engram.context.query import ContextQuery
from engram.domain.record import Record
from engram.runtime.directory import own_directory

_ENTITIES = 3
_CANDIDATES = 60


def facts_of_named_entities(query: ContextQuery) -> Iterator[tuple[str, list[Record]]]:
    """Each name with its facts, the most important first. Rarer names say more, and come first."""
    entries = []
    for scope in query.caller.viewer.scopes if query.message else ():
        with own_directory(query.engine, scope) as directory:
            entries += directory.named_in(query.message, query.caller.user)
    entries = sorted(entries, key=lambda entry: len(entry.ids))[:_ENTITIES]
    ids = [entry.ids[:_CANDIDATES] for entry in entries]
    found = query.engine.memories.get((key for some in ids for key in some), query.injectable)
    for entry, some in zip(entries, ids, strict=True):
        facts = [found[key] for key in some if key in found]
        yield entry.name, sorted(facts, key=lambda fact: fact.importance_now(), reverse=True)

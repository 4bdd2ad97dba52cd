"""The pages of people, places and projects. They are put together when read, with no model."""

from engram.base import limits
from engram.base.errors import BadInput, NotFound
from engram.model import Entity, EntityCount, EntityPage
from engram.runtime.directory import whole_directory
from engram.runtime.engine import Engine
from engram.storage.lance import where


def list_entities(engine: Engine, scope: str, limit: int = 100, cursor: str | None = None) -> EntityPage:
    """Those that the user has said most about come first, and the topics of bookmarks last."""
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise BadInput("cursor: it is not the `next` of an earlier page. Start again without it.")
    start = int(cursor or 0)
    with whole_directory(engine, scope) as directory:
        entries = directory.entries()
    entries.sort(key=lambda entry: (-entry.own, -len(entry.ids), entry.name.casefold()))
    return EntityPage(
        results=[EntityCount(name=e.name, facts=len(e.ids)) for e in entries[start : start + limit]],
        next=str(start + limit) if len(entries) > start + limit else None,
    )


def entity_page(engine: Engine, scope: str, name: str) -> Entity:
    """Of its newest facts, newest first, with what is from outside after the user's own."""
    with whole_directory(engine, scope) as directory:
        entry = directory.entry(name)
    if entry is None:
        raise NotFound("No fact here is about that name. `engram entities` lists those that are known.")
    found = engine.memories.get(entry.ids[: limits.RESULTS], where.equals(scope=scope)).values()
    facts = sorted(found, key=lambda f: (f.origin != "external", f.said_at, f.id), reverse=True)
    return Entity(
        name=entry.name,
        current=[fact.to_memory() for fact in facts if fact.is_current],
        history=[fact.to_memory() for fact in facts if not fact.is_current],
    )

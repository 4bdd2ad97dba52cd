"""What the page reads. Its visitor is the administrator, and may choose any scope."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from engram.base.errors import NotFound
from engram.domain.project import project_name
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE, Scope
from engram.model import Session
from engram.model.session import OWNER
from engram.operations.listing import naming
from engram.runtime.callers import NO_CONVERSATION, Caller, locate
from engram.runtime.directory import facts_by_relation
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.understanding.entities import entity_key

_RELATED = 50


@dataclass(frozen=True)
class Story:
    """Why a memory is there, and what became of it."""

    record: Record
    sources: list[Record]
    earlier: list[Record]
    later: list[Record]
    derived: list[Record]


@dataclass(frozen=True)
class Project:
    name: str
    facts: int
    latest: datetime


def scopes(memories: Memories) -> list[str]:
    others = memories.tally("scope", where.negate(where.equals(scope=OWNER_SCOPE)))
    return [OWNER_SCOPE, *sorted(scope for scope in others if not Scope(scope).is_task)]


def current_facts(scope: str) -> where.Where:
    return where.all_of(where.equals(scope=scope), where.FACTS, where.CURRENT)


def projects(memories: Memories, scope: str) -> list[Project]:
    """Most recently active first. Checkouts that share a name count as one."""
    labelled = where.all_of(current_facts(scope), where.negate(where.equals(project=None)))
    rows = memories.columns(["project", "said_at"], labelled)
    facts: Counter[str] = Counter()
    latest: dict[str, datetime] = {}
    for row in rows.group_by("project").aggregate([("said_at", "max"), ("said_at", "count")]).to_pylist():
        name = project_name(row["project"]) or ""
        facts[name] += row["said_at_count"]
        latest[name] = max(row["said_at_max"], latest.get(name, row["said_at_max"]))
    found = (Project(name, count, latest[name]) for name, count in facts.items())
    return sorted(found, key=lambda project: project.latest, reverse=True)


def names(mentions: Counter[str]) -> list[tuple[str, int]]:
    """Most mentioned first, each under its commonest spelling."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for name, count in mentions.most_common():
        counts[spellings.setdefault(entity_key(name), name)] += count
    return counts.most_common()


def about(engine: Engine, scope: str, name: str) -> where.Where:
    """The facts that name somebody, or speak of them as "my sister"."""
    named = naming(engine.memories, where.equals(scope=scope), name)
    related = facts_by_relation(engine, scope, name, named)
    return where.any_of(named, where.one_of("id", related)) if related else named


def in_project(memories: Memories, scope: str, name: str) -> where.Where:
    """In any checkout of that name."""
    labelled = where.all_of(where.equals(scope=scope), where.negate(where.equals(project=None)))
    return where.one_of(
        "project", (its for its in memories.tally("project", labelled) if project_name(its) == name)
    )


def in_order(memories: Memories, ids: list[str]) -> list[Record]:
    """Those that have gone meanwhile are left out."""
    found = memories.get(ids)
    return [found[key] for key in dict.fromkeys(ids) if key in found]


def records_of(memories: Memories, ids: list[str]) -> list[Record]:
    if found := in_order(memories, ids):
        return found
    raise NotFound("That memory is no longer here: it has been forgotten, or merged into another.")


def record_of(memories: Memories, memory_id: str) -> Record:
    return records_of(memories, [memory_id])[0]


def earlier_versions(memories: Memories, records: list[Record]) -> list[Record]:
    """What they replaced, what that replaced, and so on."""
    return _chain(
        records, lambda step: memories.get(key for each in step for key in each.supersedes).values()
    )


def story_of(memories: Memories, memory_id: str) -> Story:
    record = record_of(memories, memory_id)

    def citing(column: str, records: list[Record]) -> list[Record]:
        ids = [each.id for each in records]
        beside = where.all_of(where.equals(scope=record.scope), where.FACTS, where.has_any(column, ids))
        return memories.select(beside, _RELATED)

    sources = sorted(memories.get(record.evidence[-_RELATED:]).values(), key=lambda r: (r.said_at, r.seq))
    later = [] if record.is_current else _chain([record], lambda step: citing("supersedes", step))
    earlier = earlier_versions(memories, [record])
    return Story(record, sources, earlier[:_RELATED], later, citing("evidence", [record]))


def _chain(start: list[Record], follow: Callable[[list[Record]], Iterable[Record]]) -> list[Record]:
    """All that `follow` leads to, newest first."""
    found, step = {record.id: record for record in start}, start
    while step := [record for record in follow(step) if record.id not in found]:
        found |= {record.id: record for record in step}
    return sorted([*found.values()][len(start) :], key=lambda record: record.said_at, reverse=True)


def caller_for(engine: Engine, record: Record) -> Caller:
    """A caller who is allowed to change `record`."""
    kind, name = record.scope.kind, record.scope.name
    if kind == "task":
        return locate(engine, Session(id=name))
    user, group = (OWNER, name) if kind == "group" else (name, None)
    return locate(engine, Session(id=NO_CONVERSATION, user=user, group=group, agent=record.agent))

"""What the page reads. Its visitor is the administrator, and may choose any scope."""

from dataclasses import dataclass

from engram.base.errors import NotFound
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE, Scope
from engram.model import Session
from engram.model.requests import FactQuery
from engram.model.session import OWNER
from engram.runtime.callers import Caller, locate
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.sessions import Period, SessionRow

_SHOWN = 200


@dataclass(frozen=True)
class Story:
    """Why a memory is there, and what became of it."""

    record: Record
    sources: list[Record]
    replaced: list[Record]
    replaced_by: list[Record]
    derived: list[Record]


def scopes(memories: Memories) -> list[str]:
    stored = memories.columns(["scope"], None)["scope"].unique().to_pylist()
    return [
        OWNER_SCOPE,
        *sorted(scope for scope in stored if scope != OWNER_SCOPE and not Scope(scope).is_task),
    ]


def query_in(scope: str, **filters: str | None) -> FactQuery:
    kind, name = Scope(scope).kind, Scope(scope).name
    fields = {"group" if kind == "group" else "user": name or OWNER, "limit": 50}
    return FactQuery.model_validate(fields | {key: value for key, value in filters.items() if value})


def record_of(memories: Memories, memory_id: str) -> Record:
    if record := memories.get([memory_id]).get(memory_id):
        return record
    raise NotFound("There is no such memory: it may have been forgotten or merged. Search for it instead.")


def story_of(memories: Memories, memory_id: str) -> Story:
    record = record_of(memories, memory_id)

    def pointing_here(column: str) -> list[Record]:
        beside = where.all_of(where.equals(scope=record.scope), where.has_any(column, [record.id]))
        return memories.select(beside, _SHOWN)

    def in_order(ids: list[str]) -> list[Record]:
        return sorted(memories.get(ids[-_SHOWN:]).values(), key=lambda other: (other.said_at, other.seq))

    return Story(
        record,
        in_order(record.evidence),
        in_order(record.supersedes),
        pointing_here("supersedes"),
        pointing_here("evidence"),
    )


def facts_of_run(memories: Memories, ledger: Ledger, run: str) -> list[Record]:
    return list(memories.get(ledger.changes.ids_of_run(run)[:_SHOWN]).values())


def periods(ledger: Ledger) -> list[tuple[Period, SessionRow]]:
    sessions = ledger.sessions
    return [(period, sessions.get(period.session)) for period in sessions.latest_periods(_SHOWN)]


def caller_for(engine: Engine, record: Record) -> Caller:
    """A caller who is allowed to change `record`."""
    kind, name = record.scope.kind, record.scope.name
    if kind == "task":
        return locate(engine, Session(id=name))
    user, group = (record.sender or OWNER, name) if kind == "group" else (name, None)
    return locate(
        engine, Session(id="api", user=user, group=group, agent=record.agent, project=record.project)
    )

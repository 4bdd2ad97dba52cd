"""What the page reads. Its visitor is the administrator, and may choose any scope."""

from dataclasses import dataclass

from engram.base.errors import NotFound
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE, Scope
from engram.model import Session
from engram.model.requests import FactQuery
from engram.model.session import OWNER
from engram.runtime.engine import Engine
from engram.runtime.places import Place, locate
from engram.storage.lance import where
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


def scopes(engine: Engine) -> list[str]:
    stored = engine.memories.columns(["scope"], None)["scope"].unique().to_pylist()
    return [
        OWNER_SCOPE,
        *sorted(scope for scope in stored if scope != OWNER_SCOPE and not Scope(scope).is_task),
    ]


def query_in(scope: str, **filters: str | None) -> FactQuery:
    kind, name = Scope(scope).kind, Scope(scope).name
    fields = {"group" if kind == "group" else "user": name or OWNER, "limit": 50}
    return FactQuery.model_validate(fields | {key: value for key, value in filters.items() if value})


def record_of(engine: Engine, memory_id: str) -> Record:
    if record := engine.memories.get([memory_id]).get(memory_id):
        return record
    raise NotFound("There is no such memory: it may have been forgotten or merged. Search for it instead.")


def story_of(engine: Engine, memory_id: str) -> Story:
    record = record_of(engine, memory_id)

    def pointing_here(column: str) -> list[Record]:
        beside = where.all_of(where.equals(scope=record.scope), where.has_any(column, [record.id]))
        return engine.memories.select(beside, _SHOWN)

    def in_order(ids: list[str]) -> list[Record]:
        return sorted(
            engine.memories.get(ids[-_SHOWN:]).values(), key=lambda other: (other.said_at, other.seq)
        )

    return Story(
        record,
        in_order(record.evidence),
        in_order(record.supersedes),
        pointing_here("supersedes"),
        pointing_here("evidence"),
    )


def facts_of_run(engine: Engine, run: str) -> list[Record]:
    return list(engine.memories.get(engine.ledger.changes.ids_of_run(run)[:_SHOWN]).values())


def periods(engine: Engine) -> list[tuple[Period, SessionRow]]:
    sessions = engine.ledger.sessions
    return [(period, sessions.get(period.session)) for period in sessions.latest_periods(_SHOWN)]


def place_for(engine: Engine, record: Record) -> Place:
    """Where somebody stands who may change `record`."""
    kind, name = record.scope.kind, record.scope.name
    if kind == "task":
        return locate(engine, Session(id=name))
    user, group = (record.sender or OWNER, name) if kind == "group" else (name, None)
    return locate(
        engine, Session(id="api", user=user, group=group, agent=record.agent, project=record.project)
    )

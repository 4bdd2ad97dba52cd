"""Looking things up without a search: facts by their fields, and what is known of a session."""

from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from engram.base.errors import BadInput, NotFound
from engram.context.tasks import task_of
from engram.domain.record import SUMMARY, Record
from engram.domain.scope import scope_of
from engram.model import FactPage, Handoff, SessionInfo
from engram.model.requests import FactQuery, SessionQuery
from engram.model.session import MAIN_AGENT
from engram.runtime.callers import caller_of, sessions_of
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.sessions import SessionRow
from engram.understanding.entities import entity_key

_STAMP = "%Y%m%d%H%M%S%f"
_FEW = 1_000
"""Ids have an index and names have none, so up to this many are quicker to ask for than a name."""


def list_facts(engine: Engine, query: FactQuery) -> FactPage:
    in_scope = where.equals(scope=scope_of(engine.user(query.user), query.group))
    fields = {"type": query.type, "status": query.status, "source_kind": query.source, "record": query.record}
    parts = [in_scope, where.FACTS, where.equals(**{name: value for name, value in fields.items() if value})]
    if query.tag:
        parts.append(where.has_any("tags", [query.tag]))
    if query.entity:
        parts.append(naming(engine.memories, in_scope, query.entity))
    facts, cursor = newest_first(engine.memories, where.all_of(*parts), query.cursor, query.limit)
    return FactPage(results=[fact.to_memory() for fact in facts], next=cursor)


def naming(memories: Memories, in_scope: where.Where, entity: str) -> where.Where:
    """The facts that have it among their entities, in any spelling."""
    key = entity_key(entity)
    rows = memories.columns(["id", "entities"], where.all_of(in_scope, where.FACTS))
    lists = rows["entities"].combine_chunks()
    names = lists.flatten()
    spellings = [name for name in names.unique().to_pylist() if entity_key(name) == key]
    places = pc.list_parent_indices(lists).filter(pc.is_in(names, pa.array(spellings, pa.string())))
    if len(places) > _FEW:
        return where.has_any("entities", spellings)
    return where.one_of("id", rows["id"].take(places).to_pylist())


def newest_first(
    memories: Memories, condition: where.Where, cursor: str | None, limit: int
) -> tuple[list[Record], str | None]:
    """A page and the next one's cursor. That is a position in the order, so later writes repeat nothing."""
    found = memories.top(
        where.all_of(condition, _before(cursor) if cursor else None), ["said_at", "id"], limit + 1
    )
    page = found[:limit]
    return page, f"{page[-1].said_at.astimezone(UTC):{_STAMP}}-{page[-1].id}" if len(found) > limit else None


def _before(cursor: str) -> where.Where:
    stamp, _, last_id = cursor.partition("-")
    try:
        said_at = datetime.strptime(stamp, _STAMP).replace(tzinfo=UTC)
    except ValueError:
        raise BadInput("cursor: it is not the `next` of an earlier page. Start again without it.") from None
    at_once = where.all_of(where.equals(said_at=said_at), where.between("id", last_id, None))
    return where.all_of(where.between("said_at", None, said_at), where.negate(at_once))


def session_info(engine: Engine, session_id: str, query: SessionQuery) -> SessionInfo:
    user = engine.user(query.user)
    root_scope = scope_of(user, query.group)
    found = [
        s for s in sessions_of(engine.ledger, session_id, root_scope, user) if query.agent in (None, s.agent)
    ]
    if not found:
        raise NotFound("There is no such session for this user or group. Check its id, `user` and `group`.")
    session = max(found, key=lambda session: (session.is_child, session.agent == MAIN_AGENT))
    if session.is_child:
        handoff = _handoff(engine, session)
        return SessionInfo(summary=handoff.result, handoff=handoff)
    its = where.equals(type=SUMMARY, scope=root_scope, agent=session.agent, session=session_id)
    summaries = engine.memories.top(where.all_of(its, where.CURRENT), ["said_at", "received_at"], 1)
    return SessionInfo(summary=summaries[0].text if summaries else None, handoff=None)


def _handoff(engine: Engine, child: SessionRow) -> Handoff:
    task = task_of(engine.notes, engine.ledger, child)
    summary, result = (engine.notes.get(kind, child.key) for kind in ("handoff_summary", "handoff_result"))
    readable = where.all_of(caller_of(engine, child).viewer.visible(), where.FACTS, where.CURRENT)
    facts = engine.memories.get(summary.evidence if summary else (), readable)
    return Handoff(
        task=task or "",
        summary=summary.text if summary else None,
        facts=[fact.to_memory() for fact in facts.values()],
        status=child.handoff or "open",
        result=result.text if result else None,
    )

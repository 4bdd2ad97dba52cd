"""What each session was told and why, and what a message would be."""

from typing import Annotated

from fastapi import Query
from fastapi.responses import Response

from engram.base import limits
from engram.base.errors import NotFound
from engram.domain.record import Record
from engram.model.session import MAIN_AGENT
from engram.operations.told import told_to, would_be_told
from engram.service.page import lookups
from engram.service.page.browsing import PAGE, Start
from engram.service.page.view import TheView, screens
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.sessions import Period

router = screens()

_BLOCKS = 20
_Name = Annotated[str, Query(max_length=limits.NAME_CHARS)]


@router.get("/sessions")
def sessions(view: TheView, agent: _Name = "", start: Start = 0) -> Response:
    ledger = view.engine.ledger.sessions
    periods, total = ledger.periods_of(view.scope, agent or None, start, PAGE)
    return view.render(
        "sessions.html",
        periods=[(period, ledger.get(period.session)) for period in periods],
        openings=_openings(view.engine.memories, periods),
        agent=agent,
        agents=ledger.last_heard(),
        start=start,
        size=PAGE,
        total=total,
    )


def _openings(memories: Memories, periods: list[Period]) -> dict[str | None, Record]:
    """A person knows a conversation by how it began, not by the host's id for it."""
    threads = where.one_of("thread", [period.id for period in periods])
    first = memories.select(where.all_of(threads, where.EPISODES, where.equals(seq=1)))
    return {episode.thread: episode for episode in first}


@router.get("/sessions/{period_id}")
def session(view: TheView, period_id: str, start: Start = 0) -> Response:
    engine = view.engine
    if (period := engine.ledger.sessions.find_period(period_id)) is None:
        raise NotFound("There is no such session. Choose one from the list.")
    row = engine.ledger.sessions.get(period.session)
    view.follow(row.root_scope)
    blocks, total = told_to(engine, period, start, _BLOCKS)
    learned = where.all_of(where.equals(scope=period.scope, thread=period.id), where.OWN_FACTS)
    return view.render(
        "session.html",
        period=period,
        session=row,
        opening=_openings(engine.memories, [period]).get(period.id),
        blocks=blocks,
        learned=engine.memories.top(learned, ["said_at", "id"], PAGE),
        start=start,
        size=_BLOCKS,
        total=total,
    )


@router.get("/try")
def try_message(
    view: TheView,
    message: Annotated[str, Query(max_length=limits.FACT_CHARS)] = "",
    agent: _Name = "",
    project: _Name = "",
) -> Response:
    engine, agent = view.engine, agent or MAIN_AGENT
    blocks = would_be_told(engine, view.scope, agent, project or None, message) if message.strip() else None
    return view.render(
        "try.html",
        message=message,
        agent=agent,
        project=project,
        blocks=blocks,
        agents=list(
            dict.fromkeys([MAIN_AGENT, *engine.settings.agents, *engine.ledger.sessions.last_heard()])
        ),
        projects=[project.name for project in lookups.projects(engine.memories, view.scope)],
    )

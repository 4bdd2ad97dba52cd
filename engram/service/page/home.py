"""The first screen: what Engram knows, and whether it is working."""

from datetime import UTC, date, datetime, timedelta

from fastapi.responses import PlainTextResponse, Response

from engram.base import clock
from engram.domain.record import Record
from engram.runtime.engine import Engine
from engram.runtime.failures import unless_disk_fails
from engram.service.page import lookups
from engram.service.page.view import HEADERS, TheView, screens
from engram.storage.lance import where
from engram.storage.lance.memories import Memories

router = screens()

_SHOWN = 8
_PROFILE = 12
_VISIT_MARK = "page-visits"
_AWAY_SECONDS = 1_800
"""After this long, coming back is another visit."""


@router.get("/")
def home(view: TheView) -> Response:
    engine, memories = view.engine, view.engine.memories
    facts = lookups.current_facts(view.scope)
    statements = where.all_of(facts, where.negate(where.SUMMARIES))
    since = _previous_visit(engine, is_present=not view.is_refresh)
    profile = memories.top(where.all_of(facts, where.equals(type="profile")), ["said_at"], _PROFILE * 10)
    profile.sort(key=lambda fact: (fact.slot != "name", fact.slot is None))
    pair = [key for row in engine.ledger.conflicts.open_in(view.scope)[-1:] for key in (row.old, row.new)]
    return view.render(
        "home.html",
        status=view.service.status(),
        types=memories.tally("type", facts),
        profile=profile[:_PROFILE],
        disputed=sorted(memories.get(pair).values(), key=lambda fact: fact.said_at),
        since=since,
        new=memories.count(where.all_of(statements, where.between("received_at", since, None)))
        if since
        else 0,
        latest=memories.top(statements, ["received_at", "id"], _SHOWN),
        upcoming=upcoming(memories, facts, view.times.today),
        agents=dict.fromkeys(engine.settings.agents) | engine.ledger.sessions.last_heard(),
    )


@router.get("/pulse")
def pulse(view: TheView) -> Response:
    return PlainTextResponse(view.pulse, headers=HEADERS)


def upcoming(memories: Memories, facts: where.Where, today: date) -> list[Record]:
    """Soonest first."""
    # What merely happened today has no last day.
    is_today = where.all_of(where.equals(happened_on=today), where.between("expires_on", today, None))
    is_ahead = where.any_of(where.between("happened_on", today + timedelta(1), None), is_today)
    ahead = where.all_of(facts, where.OWN_FACTS, is_ahead)
    ids = memories.columns(["id", "happened_on"], ahead).sort_by("happened_on")["id"][:_SHOWN].to_pylist()
    return lookups.in_order(memories, ids)


def _previous_visit(engine: Engine, *, is_present: bool) -> datetime | None:
    """When the visit before this one last saw the home screen."""
    now = clock.timestamp()
    previous, latest = map(float, (engine.ledger.marks.get(_VISIT_MARK) or "0 0").split())
    if is_present:
        previous = latest if now - latest > _AWAY_SECONDS else previous
        with unless_disk_fails(engine.problems):
            engine.ledger.marks.set(_VISIT_MARK, f"{previous} {now}")
    return datetime.fromtimestamp(previous, UTC) if previous else None

"""Sessions, their periods, and which memories were injected into each."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from engram.base import clock
from engram.base.ids import random_id
from engram.domain.outcome import HandoffStatus
from engram.storage.ledger.connection import Connection


@dataclass
class SessionRow:
    key: str
    """Our own id for it. The host's `id` is neither unique nor safe to show."""
    id: str
    agent: str
    root_scope: str
    """The user's or group's scope that it belongs to, also when it is a child. The column is `realm`."""
    user: str
    project: str | None
    is_child: bool
    parent: str | None
    """The parent's key. None for a child means that its parent was unknown."""
    handoff: HandoffStatus | None


@dataclass
class Period:
    id: str
    session: str
    scope: str
    agent: str
    opened_at: float
    active_at: float
    closed_at: float | None = None
    turns: int = 0
    last_seq: int = 0
    observed_seq: int = 0
    """Messages up to this one have been handed to some work to observe."""
    stable_seq: int | None = None
    """The change feed's position when its stable block was built. None: it is to be built."""
    unfinished: str = "[]"
    """A JSON list of the summaries and handoffs that its stable block lacks. The column is `awaits`."""


@dataclass(frozen=True)
class Injection:
    at: float
    block: str
    ids: list[str]


class Sessions:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, key: str) -> SessionRow:
        return SessionRow(*self._db.rows("SELECT * FROM sessions WHERE key = ?", key)[0])

    def named(self, host_id: str) -> list[SessionRow]:
        rows = self._db.rows("SELECT * FROM sessions WHERE id = ? ORDER BY rowid", host_id)
        return [SessionRow(*row) for row in rows]

    def children_in(self, root_scope: str) -> list[SessionRow]:
        rows = self._db.rows("SELECT * FROM sessions WHERE realm = ? AND is_child", root_scope)
        return [SessionRow(*row) for row in rows]

    def add(self, session: SessionRow) -> None:
        self._db.run("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(session))

    def set_project(self, key: str, project: str) -> None:
        self._db.run("UPDATE sessions SET project = ? WHERE key = ?", project, key)

    def set_handoff(self, key: str, status: HandoffStatus) -> None:
        self._db.run("UPDATE sessions SET handoff = ? WHERE key = ?", status, key)

    def period(self, period_id: str) -> Period:
        return self._periods("id = ?", period_id)[0]

    def last_period(self, session_key: str) -> Period | None:
        return next(iter(self._periods("session = ? ORDER BY opened_at DESC LIMIT 1", session_key)), None)

    def recent_periods(self, scope: str, agent: str, limit: int) -> list[Period]:
        """Those with messages in them, newest first."""
        where = "scope = ? AND agent = ? AND last_seq > 0 ORDER BY active_at DESC LIMIT ?"
        return self._periods(where, scope, agent, limit)

    def latest_periods(self, limit: int) -> list[Period]:
        return self._periods("true ORDER BY active_at DESC LIMIT ?", limit)

    def periods_of(
        self, root_scope: str, agent: str | None, start: int, limit: int
    ) -> tuple[list[Period], int]:
        """Some of a user's or group's periods, subagents' included, latest first, and how many there are."""
        its = "session IN (SELECT key FROM sessions WHERE realm = ?) AND agent = coalesce(?, agent)"
        some = self._periods(
            f"{its} ORDER BY active_at DESC LIMIT ? OFFSET ?", root_scope, agent, limit, start
        )
        return some, int(self._db.value(f"SELECT count(*) FROM periods WHERE {its}", root_scope, agent))

    def last_heard(self) -> dict[str, float]:
        """When each agent last sent a turn or asked for context, latest first."""
        rows = self._db.rows("SELECT agent, max(active_at) FROM periods GROUP BY agent ORDER BY 2 DESC")
        return {row[0]: row[1] for row in rows}

    def find_period(self, period_id: str) -> Period | None:
        return next(iter(self._periods("id = ?", period_id)), None)

    def idle_periods(self, since: float) -> list[Period]:
        return self._periods("closed_at IS NULL AND active_at <= ?", since)

    def new_period(self, session: SessionRow, scope: str) -> Period:
        now = clock.timestamp()
        return Period(random_id(), session.key, scope, session.agent, opened_at=now, active_at=now)

    def save_period(self, period: Period) -> None:
        """Call it in the transaction that read the period."""
        values = astuple(period)
        self._db.run(f"INSERT OR REPLACE INTO periods VALUES ({', '.join('?' * len(values))})", *values)

    def set_stable(self, period_id: str, seq: int | None) -> None:
        self._db.run("UPDATE periods SET stable_seq = ? WHERE id = ?", seq, period_id)

    def set_unfinished(self, period_id: str, unfinished: Sequence[str]) -> None:
        self._db.run("UPDATE periods SET awaits = ? WHERE id = ?", json.dumps(unfinished), period_id)

    def record_injection(self, period_id: str, block: str, ids: Sequence[str]) -> None:
        self._db.run(
            "INSERT INTO told VALUES (?, ?, ?, ?)", period_id, clock.timestamp(), block, json.dumps(ids)
        )

    def injections(self, period_id: str) -> list[Injection]:
        rows = self._db.rows("SELECT at, block, ids FROM told WHERE period = ? ORDER BY rowid", period_id)
        return [Injection(at, block, json.loads(ids)) for at, block, ids in rows]

    def drop_injections_before(self, moment: float) -> None:
        self._db.run("DELETE FROM told WHERE at < ?", moment)

    def _periods(self, where: str, *values: object) -> list[Period]:
        return [Period(*row) for row in self._db.rows(f"SELECT * FROM periods WHERE {where}", *values)]

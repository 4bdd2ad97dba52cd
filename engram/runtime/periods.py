"""Opening and closing periods. Call these inside a ledger transaction."""

from engram.base import clock
from engram.domain.outcome import HandoffStatus, NewWork
from engram.domain.payloads import MergeBack, Observe, Summarize
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.settings import Settings
from engram.storage.ledger.sessions import Period


def active_period(engine: Engine, caller: Caller) -> Period:
    """The session's open period, or a new one, marked as active now. The caller saves it."""
    period = engine.ledger.sessions.last_period(caller.session.key)
    if period and period.closed_at is None and period.active_at <= _idle_since(engine.settings):
        close_period(engine, period)
    if period is None or period.closed_at is not None:
        period = engine.ledger.sessions.new_period(caller.session, caller.scope)
    period.active_at = clock.timestamp()
    return period


def observe_so_far(engine: Engine, period: Period) -> None:
    work = Observe(period=period.id, after=period.observed_seq, through=period.last_seq)
    engine.queue(NewWork.of("observe", work, scope=period.scope, thread=period.id))
    if engine.settings.runs("observe"):
        period.observed_seq = period.last_seq


def summarize_so_far(engine: Engine, period: Period) -> None:
    if period.last_seq:
        work = Summarize(period=period.id, after=period.observed_seq, through=period.last_seq)
        engine.queue(NewWork.of("summarize-session", work, scope=period.scope, thread=period.id))
        period.observed_seq = period.last_seq


def close_period(
    engine: Engine, period: Period, status: HandoffStatus = "abandoned", result: str | None = None
) -> None:
    """`status` and `result` say how a child ended."""
    period.closed_at = clock.timestamp()
    if engine.ledger.sessions.get(period.session).is_child:
        work = MergeBack(period=period.id, status=status, result=result)
        engine.queue(NewWork.of("merge-back", work, scope=period.scope, thread=period.id))
    elif engine.settings.runs("summarize-session"):
        summarize_so_far(engine, period)
    elif period.observed_seq < period.last_seq:
        observe_so_far(engine, period)
    engine.ledger.sessions.save_period(period)


def close_idle_periods(engine: Engine) -> None:
    with engine.ledger.transaction():
        for period in engine.ledger.sessions.idle_periods(_idle_since(engine.settings)):
            close_period(engine, period)


def _idle_since(settings: Settings) -> float:
    return clock.timestamp() - settings.session_end.idle_minutes * 60

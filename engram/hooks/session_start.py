"""What follows the first context request of a period."""

from engram.context.workspace_files import write_session_memory
from engram.domain.outcome import Outcome
from engram.domain.payloads import SessionStart
from engram.domain.scope import OWNER_SCOPE
from engram.runtime.engine import Engine


def note_start(engine: Engine, work: SessionStart) -> Outcome:
    period = engine.ledger.sessions.period(work.period)
    if period.scope == OWNER_SCOPE:
        write_session_memory(engine, period.agent)
    return Outcome()

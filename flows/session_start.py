"""The `session-start` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.conversation import write_session_file
from engram.tasks.storing import store


@hook_flow("session-start", unit="new period")
def session_start(run: Run) -> None:
    """At the first context request of a period: writes CURRENT_SESSION_MEMORY.md for the owner's sessions."""
    store(write_session_file(run))

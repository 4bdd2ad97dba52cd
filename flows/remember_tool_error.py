"""The `remember-tool-error` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.storing import store
from engram.tasks.tool_errors import note_results


@hook_flow("remember-tool-error", unit="tool result")
def remember_tool_error(run: Run) -> None:
    """When a tool fails: stores the error and counts its repeats. Adds what worked when the job succeeds."""
    store(note_results(run))

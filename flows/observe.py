"""The `observe` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.conversation import extract_facts, read_messages
from engram.tasks.storing import store


@hook_flow("observe", unit="conversation")
def observe(run: Run) -> None:
    """Every few turns: stores facts, the current task and the next step, and renders OBSERVATIONS.md."""
    windows = read_messages(run)
    store(extract_facts(windows))

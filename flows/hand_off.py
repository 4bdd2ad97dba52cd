"""The `hand-off` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.delegation import read_parents, write_handoffs
from engram.tasks.storing import store


@hook_flow("hand-off", unit="subagent")
def hand_off(run: Run) -> None:
    """When a subagent is spawned: gives it a summary of the parent's conversation and the relevant facts."""
    briefings = read_parents(run)
    store(write_handoffs(briefings))

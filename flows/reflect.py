"""The `reflect` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.conversation import consolidate, read_logs
from engram.tasks.storing import store


@hook_flow("reflect", unit="log")
def reflect(run: Run) -> None:
    """When the observation log has grown long: consolidates it. What leaves it stays recallable."""
    logs = read_logs(run)
    store(consolidate(logs))

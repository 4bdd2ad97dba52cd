"""The `relearn` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.relearning import apply_changes, take_batches


@hook_flow("relearn", unit="part")
def relearn(run: Run) -> None:
    """When `engram relearn` is confirmed: retires, restores and adds the facts that it showed."""
    apply_changes(take_batches(run))

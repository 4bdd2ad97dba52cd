"""The stages of `relearn`."""

from engram.hooks.relearn.apply import Relearn, outcome_of
from engram.pipeline import commit
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage


@stage
def take_batches(run: Run) -> Batch[Relearn]:
    return run.claim(Relearn)


@stage
def apply_changes(batches: Batch[Relearn]) -> None:
    """One stage, so that the user cannot edit a fact between the check and the write."""
    with batches.run.engine.writing:
        commit.store(batches.read(outcome_of))

"""The stages of `relearn`."""

from engram.relearn.apply import Relearn, outcome_of
from engram.tasks.stage import stage
from engram.work import commit
from engram.work.batch import Batch, Run


@stage
def take_batches(run: Run) -> Batch[Relearn]:
    return run.claim(Relearn)


@stage
def apply_changes(batches: Batch[Relearn]) -> None:
    """One stage, so that the user cannot edit a fact between the check and the write."""
    with batches.run.engine.writing:
        commit.store(batches.read(outcome_of))

"""The last stage of every flow."""

from engram.domain.outcome import Outcome
from engram.pipeline import commit
from engram.pipeline.batch import Batch
from engram.tasks.stage import stage


@stage
def store(outcomes: Batch[Outcome]) -> None:
    commit.store(outcomes)

"""The last stage of every flow."""

from engram.tasks.stage import stage
from engram.work import commit
from engram.work.batch import Batch
from engram.work.outcome import Outcome


@stage
def store(outcomes: Batch[Outcome]) -> None:
    commit.store(outcomes)

"""The stages of `learn-correction`."""

from engram.steps.corrections import Learner, Lesson
from engram.tasks.stage import stage
from engram.work import commit
from engram.work.batch import Batch, Run
from engram.work.outcome import Outcome
from engram.work.payloads import LearnCorrection


@stage
def understand_corrections(run: Run, learner: Learner) -> Batch[Lesson | Outcome]:
    return run.claim(LearnCorrection).each(learner.understand)


@stage
def supersede_and_store(lessons: Batch[Lesson | Outcome], learner: Learner) -> None:
    """One stage, so that the observer cannot store the old value between the search and the write."""
    with lessons.run.engine.writing:
        commit.store(lessons.each(learner.retire))

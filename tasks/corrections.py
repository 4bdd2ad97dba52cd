"""The stages of `learn-correction`."""

from engram.domain.outcome import Outcome
from engram.domain.payloads import LearnCorrection
from engram.hooks.learn_correction import Learner, Lesson
from engram.pipeline import commit
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage


@stage
def understand_corrections(run: Run, learner: Learner) -> Batch[Lesson | Outcome]:
    return run.claim(LearnCorrection).each(learner.understand)


@stage
def supersede_and_store(lessons: Batch[Lesson | Outcome], learner: Learner) -> None:
    """One stage, so that the observer cannot store the old value between the search and the write."""
    with lessons.run.engine.writing:
        commit.store(lessons.each(learner.retire))

"""The stages of `detect-conflicts`."""

from engram.domain.outcome import Outcome
from engram.domain.payloads import DetectConflicts
from engram.hooks import detect_conflicts
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage


@stage
def compare_facts(run: Run) -> Batch[detect_conflicts.Review]:
    return run.claim(DetectConflicts).each(detect_conflicts.Detector(run.engine).review)


@stage
def ask_model(reviews: Batch[detect_conflicts.Review]) -> Batch[Outcome]:
    return reviews.ask(detect_conflicts.ask_model)

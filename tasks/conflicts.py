"""The stages of `detect-conflicts`."""

from engram.steps import detect_conflicts
from engram.tasks.stage import stage
from engram.work.batch import Batch, Run
from engram.work.outcome import Outcome
from engram.work.payloads import DetectConflicts


@stage
def compare_facts(run: Run) -> Batch[detect_conflicts.Review]:
    return run.claim(DetectConflicts).each(detect_conflicts.Detector(run.engine).review)


@stage
def ask_model(reviews: Batch[detect_conflicts.Review]) -> Batch[Outcome]:
    return reviews.compute(detect_conflicts.ask_model)

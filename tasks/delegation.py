"""The stages of the hooks that follow a subagent."""

from engram.steps import handoff, merge_back
from engram.tasks.stage import stage
from engram.work.batch import Batch, Run
from engram.work.outcome import Outcome
from engram.work.payloads import HandOff, MergeBack


@stage
def read_parents(run: Run) -> Batch[handoff.Briefing]:
    return run.claim(HandOff).read(handoff.read_briefing)


@stage
def write_handoffs(briefings: Batch[handoff.Briefing]) -> Batch[Outcome]:
    return briefings.compute(handoff.write_handoff)


@stage
def read_children(run: Run) -> Batch[merge_back.Ending]:
    return run.claim(MergeBack).read(merge_back.read_ending)


@stage
def promote_findings(endings: Batch[merge_back.Ending]) -> Batch[Outcome]:
    return endings.compute(merge_back.merge_back)

"""The stages of the hooks that follow a subagent."""

from engram.domain.outcome import Outcome
from engram.domain.payloads import HandOff, MergeBack
from engram.hooks import hand_off as handoff
from engram.hooks import merge_back
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage


@stage
def read_parents(run: Run) -> Batch[handoff.Briefing]:
    return run.claim(HandOff).read(handoff.read_briefing)


@stage
def write_handoffs(briefings: Batch[handoff.Briefing]) -> Batch[Outcome]:
    return briefings.ask(handoff.write_handoff)


@stage
def read_children(run: Run) -> Batch[merge_back.Ending]:
    return run.claim(MergeBack).read(merge_back.read_ending)


@stage
def promote_findings(endings: Batch[merge_back.Ending]) -> Batch[Outcome]:
    return endings.ask(merge_back.merge_back)

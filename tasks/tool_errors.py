"""The stage of `remember-tool-error`."""

from engram.steps.tool_errors import Learner
from engram.tasks.stage import stage
from engram.work.batch import Batch, Run
from engram.work.outcome import Outcome
from engram.work.payloads import ToolOutcome


@stage
def note_results(run: Run) -> Batch[Outcome]:
    return run.claim(ToolOutcome).each(Learner(run.engine).learn)

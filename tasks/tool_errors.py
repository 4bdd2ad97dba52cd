"""The stage of `remember-tool-error`."""

from engram.domain.outcome import Outcome
from engram.domain.payloads import ToolOutcome
from engram.hooks.remember_tool_error import Learner
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage


@stage
def note_results(run: Run) -> Batch[Outcome]:
    return run.claim(ToolOutcome).each(Learner(run.engine).learn)

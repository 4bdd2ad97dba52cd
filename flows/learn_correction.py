"""The `learn-correction` hook."""

from engram.flows.hook import hook_flow
from engram.hooks.learn_correction import Learner
from engram.pipeline.batch import Run
from engram.tasks.corrections import supersede_and_store, understand_corrections


@hook_flow("learn-correction", unit="correction")
def learn_correction(run: Run) -> None:
    """When the user corrects the agent: stores the right value, and supersedes what states the wrong one."""
    learner = Learner(run.engine)
    supersede_and_store(understand_corrections(run, learner), learner)

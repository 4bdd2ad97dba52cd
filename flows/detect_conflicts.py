"""The `detect-conflicts` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.conflicts import ask_model, compare_facts
from engram.tasks.storing import store


@hook_flow("detect-conflicts", unit="write")
def detect_conflicts(run: Run) -> None:
    """When facts are enriched: merges repeats, and marks those that cannot both be true so the agent asks."""
    reviews = compare_facts(run)
    store(ask_model(reviews))

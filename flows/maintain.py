"""The `maintain` hook."""

from datetime import timedelta

from engram.flows.hook import hook_flow
from engram.hooks.maintain import ask_for_maintenance
from engram.pipeline.batch import Run
from engram.tasks.storing import store
from engram.tasks.upkeep import prune_runs, tidy_stores


@hook_flow("maintain", unit="round", every=lambda _: timedelta(hours=1))
def maintain(run: Run) -> None:
    """Every hour: compacts and indexes the stores, embeds what lacks a vector, and deletes old runs."""
    if not run.triggered:
        ask_for_maintenance(run.engine)
    store(prune_runs(tidy_stores(run)))

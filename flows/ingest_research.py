"""The `ingest-research` hook."""

from engram.flows.hook import hook_flow, scan_interval
from engram.pipeline.batch import Run
from engram.tasks.ingestion import find_new_claims, reword_claims, scan_files, split_reports
from engram.tasks.storing import store


@hook_flow("ingest-research", unit="report", every=scan_interval)
def ingest_research(run: Run) -> None:
    """When a report arrives or is dropped: stores its claims, each with its citation."""
    if not run.triggered:
        scan_files(run, "research")
    store(reword_claims(find_new_claims(split_reports(run))))

"""The `ingest-bookmarks` hook."""

from engram.flows.hook import hook_flow, scan_interval
from engram.pipeline.batch import Run
from engram.tasks.ingestion import fetch_pages, find_insights, find_new_bookmarks, scan_files
from engram.tasks.storing import store


@hook_flow("ingest-bookmarks", unit="part", every=scan_interval)
def ingest_bookmarks(run: Run) -> None:
    """When bookmarks arrive or are dropped: stores each and, if asked, the insights of its page."""
    if not run.triggered:
        scan_files(run, "bookmarks")
    store(find_insights(fetch_pages(find_new_bookmarks(run))))

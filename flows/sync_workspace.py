"""The `sync-workspace` hook."""

from engram.flows.hook import hook_flow, scan_interval
from engram.pipeline.batch import Run
from engram.tasks.ingestion import compare_lines, read_notes, scan_workspaces
from engram.tasks.storing import store


@hook_flow("sync-workspace", unit="change", every=scan_interval)
def sync_workspace(run: Run) -> None:
    """When a workspace changes: new lines become facts, and edited or deleted ones stop being recalled."""
    if not run.triggered:
        scan_workspaces(run)
    store(compare_lines(read_notes(run)))

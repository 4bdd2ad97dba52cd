"""The `merge-back` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.delegation import promote_findings, read_children
from engram.tasks.storing import store


@hook_flow("merge-back", unit="subagent")
def merge_back(run: Run) -> None:
    """When a subagent ends, fails or goes idle: promotes its findings to the parent's scope."""
    endings = read_children(run)
    store(promote_findings(endings))

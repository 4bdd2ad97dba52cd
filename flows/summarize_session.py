"""The `summarize-session` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.conversation import read_periods, write_summaries
from engram.tasks.storing import store


@hook_flow("summarize-session", unit="period")
def summarize_session(run: Run) -> None:
    """At a session's end, compaction or idle time: observes what is left, and stores a summary."""
    conversations = read_periods(run)
    store(write_summaries(conversations))

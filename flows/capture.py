"""The `capture` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.conversation import index_messages
from engram.tasks.storing import store


@hook_flow("capture", unit="turn")
def capture(run: Run) -> None:
    """At each turn: makes its messages searchable, and notices corrections."""
    store(index_messages(run))

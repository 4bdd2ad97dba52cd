"""The `ingest-transcripts` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.ingestion import find_facts, find_new_messages, scan_files
from engram.tasks.storing import store


@hook_flow("ingest-transcripts", unit="part")
def ingest_transcripts(run: Run) -> None:
    """When old chats arrive: stores their messages and facts, with their original dates."""
    if not run.triggered:
        scan_files(run)
    store(find_facts(find_new_messages(run)))

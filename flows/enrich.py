"""The `enrich` hook."""

from engram.flows.hook import hook_flow
from engram.pipeline.batch import Run
from engram.tasks.enrichment import embed, link_entities
from engram.tasks.storing import store


@hook_flow("enrich", unit="write")
def enrich(run: Run) -> None:
    """When memories are stored: adds their embeddings, entities and importance."""
    records = link_entities(run)
    store(embed(records))

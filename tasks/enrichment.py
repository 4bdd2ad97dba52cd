"""The stages of `enrich`."""

from engram.steps import enrich
from engram.tasks.stage import stage
from engram.work.batch import Batch, Run
from engram.work.outcome import Outcome
from engram.work.payloads import Enrich


@stage
def link_entities(run: Run) -> Batch[enrich.Enriching]:
    spellings: enrich.Spellings = {}
    return run.claim(Enrich).read(
        lambda engine, work: enrich.link_entities(engine, enrich.read_records(engine, work), spellings)
    )


@stage
def embed(records: Batch[enrich.Enriching]) -> Batch[Outcome]:
    return records.compute(enrich.embed_records)

"""The stages of `enrich`."""

from engram.base.errors import Unavailable
from engram.domain.outcome import Outcome
from engram.domain.payloads import Enrich
from engram.hooks import enrich
from engram.inference.embed.remote import is_remote
from engram.inference.models import Models
from engram.pipeline.batch import Batch, Run
from engram.recall.neighbours import text_to_embed
from engram.runtime.failures import Problems
from engram.tasks.cluster import embed_on_cluster
from engram.tasks.stage import stage


@stage
def link_entities(run: Run) -> Batch[enrich.Enriching]:
    spellings: enrich.Spellings = {}
    return run.claim(Enrich).read(
        lambda engine, work: enrich.link_entities(
            engine.memories, enrich.read_records(engine, work), spellings
        )
    )


@stage
def embed(records: Batch[enrich.Enriching]) -> Batch[Outcome]:
    engine = records.run.engine
    address = engine.settings.prefect.dask_address
    if address and not is_remote(engine.settings.embedding):
        bulk = [enriching for job, enriching in records.items if job.bulk]
        _embed_bulk(engine.models, engine.problems, address, bulk)
    return records.compute(enrich.embed_records)


def _embed_bulk(models: Models, problems: Problems, address: str, bulk: list[enrich.Enriching]) -> None:
    """What the cluster does not embed is embedded here."""
    wanted = [(enriching, record) for enriching in bulk for record in enriching.unembedded]
    if not wanted:
        return
    try:
        texts = [text_to_embed(record) for _, record in wanted]
        vectors = embed_on_cluster(address, models.embedder.name, texts)
    except Unavailable as error:
        problems["dask"] = str(error)
        return
    problems.pop("dask", None)
    for (enriching, record), vector in zip(wanted, vectors, strict=True):
        enriching.outcome.vectors[record.id] = vector

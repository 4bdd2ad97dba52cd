"""Embedding on a Dask cluster. Its workers need Engram installed, and no way to the service or to Prefect."""

from collections.abc import Sequence
from contextvars import Context

from engram.base.batching import batched
from engram.base.errors import Unavailable
from engram.domain.vectors import Vector
from engram.inference.embed.embedder import embed_locally

_TEXTS_PER_TASK = 50
_CONNECT_SECONDS = 10
_SILENCE_SECONDS = 180
"""The longest wait for the next result, which may include a worker's first download of the model."""


def embed_on_cluster(address: str, model: str, texts: Sequence[str]) -> list[Vector]:
    try:
        # Within a task, prefect-dask would look for a task runner's cluster, and not use the address.
        return Context().run(_embed, address, model, texts)
    except ImportError:
        advice = "Install Engram with its `dask` extra"
    except Exception as error:  # Dask passes on whatever a worker raised.
        advice = f"Check the scheduler and that its workers have Engram installed ({type(error).__name__})"
    raise Unavailable(
        "dask",
        f"Imports are embedded here, because Dask cannot be used. {advice}, or unset `prefect.dask_address`.",
    )


def _embed(address: str, model: str, texts: Sequence[str]) -> list[Vector]:
    from prefect_dask import get_dask_client

    with get_dask_client(timeout=_CONNECT_SECONDS, address=address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        parts = list(batched(texts, _TEXTS_PER_TASK))
        futures = [client.submit(embed_locally, model, part, pure=False) for part in parts]
        return [vector for future in futures for vector in future.result(_SILENCE_SECONDS)]

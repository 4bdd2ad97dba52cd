"""The stages of `maintain`."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import httpx
from prefect.client.orchestration import get_client
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound

from engram.base import clock
from engram.base.errors import Unavailable
from engram.domain.outcome import Outcome
from engram.domain.payloads import Maintain
from engram.hooks import maintain
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage

RUNS_KEPT = 2_000
RUNS_KEPT_FOR = timedelta(days=7)
_PER_REQUEST = 50
_REQUESTS = 100
_BULK_DELETE: Any = "/flow_runs/bulk_delete"  # The client's own list of routes lacks it.
_ENDED = ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]


@stage
def tidy_stores(run: Run) -> Batch[Outcome]:
    return run.claim(Maintain).read(maintain.tidy_stores)


@stage
def prune_runs(outcomes: Batch[Outcome]) -> Batch[Outcome]:
    """Delete our own old runs from Prefect, with their tasks, logs and artifacts."""
    context = FlowRunContext.get()
    if outcomes.items and context and context.flow_run:
        prune([tag for tag in context.flow_run.tags if tag.startswith("engram-")], RUNS_KEPT)
    return outcomes


def prune(tags: list[str], kept: int) -> None:
    if not tags:
        return
    ours = {"tags": {"all_": tags}, "state": {"type": {"any_": _ENDED}}}
    try:
        with get_client(sync_client=True) as client:
            search = {"flow_runs": ours, "sort": "EXPECTED_START_TIME_DESC", "offset": kept, "limit": 1}
            surplus = client.request("POST", "/flow_runs/filter", json=search).json()
            times = [datetime.fromisoformat(run["expected_start_time"]) for run in surplus]
            before = max([clock.now() - RUNS_KEPT_FOR, *times]).isoformat()
            old = {"flow_runs": {**ours, "expected_start_time": {"before_": before}}, "limit": _PER_REQUEST}
            for _ in range(_REQUESTS):
                ids = [run["id"] for run in client.request("POST", "/flow_runs/filter", json=old).json()]
                if not ids:
                    break
                # Prefect leaves a deleted run's artifacts, and then nothing says that they were ours.
                theirs = {"artifacts": {"flow_run_id": {"any_": ids}}}
                for artifact in client.request("POST", "/artifacts/filter", json=theirs).json():
                    with suppress(ObjectNotFound):
                        client.delete_artifact(artifact["id"])
                client.request("POST", _BULK_DELETE, json={"flow_runs": {"id": {"any_": ids}}})
    except httpx.HTTPError as error:
        raise Unavailable(
            "prefect",
            f"Old runs could not be deleted from Prefect ({type(error).__name__}). Check its server.",
        ) from None

"""What makes a list of steps the flow of a hook."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import httpx
from prefect import Flow, flow
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from engram.base.hook_names import Hook
from engram.pipeline.batch import Run, current_run
from engram.runtime.failures import as_work_error
from engram.settings import Settings
from engram.tasks.stage import for_prefect

Steps = Callable[[Run], None]
Interval = Callable[[Settings], timedelta]


@dataclass(frozen=True)
class HookFlow:
    hook: Hook
    unit: str
    """What one piece of its work is, for the names of runs."""
    steps: Steps
    every: Interval | None
    """How often it also runs by the clock. `run.triggered` is false in those runs."""

    @property
    def description(self) -> str:
        return inspect.getdoc(self.steps) or ""

    def perform(self, run: Run) -> None:
        try:
            self.steps(run)
        except Exception as caught:
            run.fail_rest(as_work_error(caught))

    def as_prefect_flow(self, name: str) -> Flow[[], Any]:
        def run_hook() -> State[Any]:
            run = current_run.get()
            self.perform(run)
            _publish_counts(run)
            return _final_state(run)

        return flow(
            name=name, description=self.description, flow_run_name=self._run_name, persist_result=False
        )(run_hook)

    def _run_name(self) -> str:
        run = current_run.get()
        if count := run.engine.ledger.work.count_due(self.hook):
            return f"{self.hook}: {count} {self.unit}{'s' * (count > 1)}"
        return f"{self.hook}: {'nothing due' if run.triggered else 'routine check'}"


def hook_flow(hook: Hook, *, unit: str, every: Interval | None = None) -> Callable[[Steps], HookFlow]:
    """The function's docstring is the description that the Prefect UI shows."""
    return lambda steps: HookFlow(hook, unit, steps, every)


def scan_interval(settings: Settings) -> timedelta:
    return timedelta(minutes=settings.ingest.every_minutes)


def _final_state(run: Run) -> State[Any]:
    counts = ", ".join(f"{count} {name}" for name, count in run.counts.items()) or "nothing done"
    if not run.errors:
        return Completed(message=f"{counts.capitalize()}.")
    reasons = " ".join(dict.fromkeys(str(for_prefect(error)) for error in run.errors))
    return Failed(
        message=f"{len(run.errors)} failed, {counts}. {reasons} The work is kept: `engram status` shows"
        " what waits, and `engram retry` tries it now."
    )


def _publish_counts(run: Run) -> None:
    counts = {name: run.counts[name] for name in ("done", "skipped", "facts", "episodes")}
    counts["failed"] = len(run.errors)
    table = "\n".join(
        "| " + " | ".join(map(str, row)) + " |" for row in (counts, ["---"] * 5, counts.values())
    )
    link = f"[The facts of this run]({run.engine.url}/ui/facts?run={run.id})"
    with suppress(httpx.HTTPError):  # The work is stored, whether or not Prefect hears of it.
        create_markdown_artifact(f"{table}\n\n{link}", description="Counts")

"""One deployment run, executed in a thread of the warm service."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from prefect import Flow
from prefect.client.schemas.objects import FlowRun
from prefect.flow_engine import run_flow

from engram.base.processes import lower_thread_priority
from engram.deployments.api import Json
from engram.pipeline.batch import Run, current_run

logger = logging.getLogger(__name__)


class Execution(threading.Thread):
    def __init__(self, flow: Flow[[], Any], flow_run: Json, run: Run, on_end: Callable[[], None]) -> None:
        super().__init__(name=run.hook, daemon=True)
        self.work = run
        self.ended = False
        self.reported = False
        """Whether Prefect was told how it ended."""
        self._flow = flow
        self._flow_run = FlowRun.model_validate({**flow_run, "parameters": {}})
        self._on_end = on_end

    def run(self) -> None:
        lower_thread_priority()
        current_run.set(self.work)
        try:
            state = run_flow(self._flow, flow_run=self._flow_run, parameters={}, return_type="state")
            self.reported = bool(getattr(state, "is_final", bool)())
        except BaseException as error:  # Prefect signals an aborted run with a BaseException.
            logger.warning(
                "A run of %s was interrupted (%s). Its work is kept.", self.name, type(error).__name__
            )
        finally:
            self.work.finish()
            self.ended = True
            self._on_end()

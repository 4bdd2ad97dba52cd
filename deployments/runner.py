"""Tells Prefect which hooks have work, and executes the runs that their triggers and schedules create.

Prefect can drop an event, so the ledger is the truth: due work that no run came for is signalled again.
"""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from engram.base.hook_names import Hook
from engram.deployments.address import Address
from engram.deployments.api import Json, PrefectApi, PrefectDown
from engram.deployments.catalogue import CATALOGUE, trigger_of
from engram.deployments.controls import Controls
from engram.deployments.execution import Execution
from engram.deployments.links import Links
from engram.deployments.register import register
from engram.operations.pauses import paused_hooks
from engram.operations.switches import Switch
from engram.pipeline.batch import Run
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error

_QUICK_POLL, _SLOW_POLL, _CHECK_IN = 0.04, 4.0, 25.0
_CLOUD_POLL = 0.5
"""Prefect Cloud limits the requests of a minute."""
_FIRST_PATIENCE, _USUAL_PATIENCE, _LONGEST_PATIENCE = 4.0, 32.0, 60.0
_REST_AFTER_TROUBLE = 3.0
_ANSWER_FIRST = 0.005
"""The request that brought the work is answered before the runner competes with it for the GIL."""
_UNFINISHED = ("PENDING", "RUNNING", "CANCELLING")


@dataclass
class _Signal:
    at: float
    patience: float


class Runner:
    """At most one run of each hook at a time, and one more queued."""

    def __init__(self, engine: Engine, address: Address) -> None:
        self.ready = False
        self.problem: str | None = None
        self._engine = engine
        self._wake = engine.ledger.work.changed
        self._api = PrefectApi(address)
        self._flows = {
            hook: flow.as_prefect_flow(address.flow_name(hook)) for hook, flow in CATALOGUE.items()
        }
        self._ids: dict[Hook, str] = {}
        self._registered_for = engine.settings.hooks
        self._controls = Controls(self._api, engine)
        self._links = Links(self._api, engine)
        self._running: dict[Hook, Execution] = {}
        self._signals: dict[Hook, _Signal] = {}
        self._resting_until: dict[Hook, float] = {}
        self._last: dict[str, float] = defaultdict(float)

    def run_until(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._wake.clear()
            try:
                self._tick()
                self.ready, self.problem = True, self._unanswered()
            except Exception as error:
                down = error if isinstance(error, PrefectDown) else None
                self.ready, self.problem = False, str(down or as_work_error(error))
                if not (down and down.status == 429):  # Registering again would only add requests.
                    self._ids = {}
                stopping.wait((down and down.wait) or 0.3)
                continue
            if self._wake.wait(self._pause()):
                stopping.wait(_ANSWER_FIRST)
        self._wind_down()

    def switched_off(self) -> dict[Switch, set[Hook]]:
        """As Prefect has it now, if it answers at once. Reading it brings `paused_hooks` up to date."""
        if self.ready and (self._paused() or time.monotonic() - self._controls.read_at > 1):
            with suppress(PrefectDown):
                self._controls.read(timeout=1)
        return self._controls.off

    def is_busy(self, paused: set[Hook]) -> bool:
        # Due work is read on both sides, because a run takes some and leaves follow-on work.
        def any_due() -> bool:
            return any(
                hook not in paused and hook in CATALOGUE for hook in self._engine.ledger.work.due_hooks()
            )

        return any_due() or any(not run.ended for run in list(self._running.values())) or any_due()

    def _unanswered(self) -> str | None:
        hooks = sorted(hook for hook, signal in self._signals.items() if signal.patience > _USUAL_PATIENCE)
        if not hooks:
            return None
        return (
            f"Prefect answers, but its triggers start no run of {', '.join(hooks)}, so work waits. If this"
            " lasts, restart the Prefect server (the embedded one with `engram stop` and `engram start`)."
        )

    def _pause(self) -> float:
        if not self._signals:
            return 0.5
        waited = time.monotonic() - max(signal.at for signal in self._signals.values())
        return min(0.5, max(_CLOUD_POLL if self._api.address.is_key else _QUICK_POLL, waited / 5))

    def _tick(self) -> None:
        if not self._ids or self._registered_for != self._engine.settings.hooks:
            self._registered_for = self._engine.settings.hooks
            self._register()
            self._signals.clear()
            self._last.clear()
        self._controls.carry_out_requests()
        self._collect_ended()
        if self._every("check-in", _CHECK_IN):
            self._settle_orphans()
            # Without this, the UI would call the deployments "not ready".
            check_in = {"deployment_ids": list(self._ids.values()), "limit": 1}
            self._api.call("POST", "/deployments/get_scheduled_flow_runs", check_in)
        is_slow_tick = self._every("poll", _SLOW_POLL)
        if is_slow_tick and self._paused():
            self._controls.read()
        expecting = bool(self._signals)
        self._signal_due_work()
        if is_slow_tick or expecting:
            self._take_runs()
        if not expecting:
            self._links.mend_some()

    def _every(self, name: str, seconds: float) -> bool:
        if self._last[name] and time.monotonic() - self._last[name] < seconds:
            return False
        self._last[name] = time.monotonic()
        return True

    def _register(self) -> None:
        self._ids = register(self._api, self._engine.settings, self._paused())
        self._controls.read()

    def _paused(self) -> set[Hook]:
        return paused_hooks(self._engine.ledger)

    def _collect_ended(self) -> None:
        for hook, execution in list(self._running.items()):
            if execution.ended:
                del self._running[hook]
                if not execution.reported or execution.work.cancelled.is_set():
                    self._last["check-in"] = 0
                if not execution.reported or execution.work.is_stuck:
                    self._resting_until[hook] = time.monotonic() + _REST_AFTER_TROUBLE

    def _signal_due_work(self) -> None:
        now = time.monotonic()
        due = {hook for hook in self._engine.ledger.work.due_hooks() if hook in CATALOGUE} - self._paused()
        self._signals = {hook: signal for hook, signal in self._signals.items() if hook in due}
        for hook in due - self._running.keys():
            signal = self._signals.get(hook)
            if now < self._resting_until.get(hook, 0) or (signal and now < signal.at + signal.patience):
                continue
            if signal:  # Its trigger or its deployment may have been deleted or turned off.
                self._register()
                self._take_runs()
            if hook not in self._running:
                self._api.emit(trigger_of(hook))
                patience = min(2 * signal.patience, _LONGEST_PATIENCE) if signal else _FIRST_PATIENCE
                self._signals[hook] = _Signal(time.monotonic(), patience)

    def _take_runs(self) -> None:
        hooks = {key: hook for hook, key in self._ids.items()}
        # A paused deployment's runs are left out: enough of them would fill the page.
        paused = self._controls.off["deployment"]
        wanted = [key for key, hook in hooks.items() if hook not in paused or hook in self._running]
        waiting: dict[Hook, list[Json]] = defaultdict(list)
        for flow_run in self._api.runs(wanted, ["SCHEDULED", "CANCELLING"]) if wanted else []:
            hook = hooks[flow_run["deployment_id"]]
            if flow_run["state_type"] == "SCHEDULED":
                waiting[hook].append(flow_run)
            elif (execution := self._running.get(hook)) and execution.work.id == flow_run["id"]:
                execution.work.cancelled.set()
        for hook, flow_runs in waiting.items():
            self._drop_surplus(flow_runs)
            if hook not in self._running:
                self._start(hook, flow_runs[0])

    def _drop_surplus(self, flow_runs: list[Json]) -> None:
        """One run does the work of all that were missed while the service was down or busy."""
        for same_kind in (
            list(filter(_by_trigger, flow_runs)),
            [r for r in flow_runs if r["auto_scheduled"]],
        ):
            for start in range(1, len(same_kind), 50):
                surplus = {"id": {"any_": [run["id"] for run in same_kind[start : start + 50]]}}
                self._api.call("POST", "/flow_runs/bulk_delete", {"flow_runs": surplus})

    def _start(self, hook: Hook, flow_run: Json) -> None:
        self._signals.pop(hook, None)
        # Prefect's triggers create runs for a paused deployment too.
        if self._api.call("GET", f"/deployments/{self._ids[hook]}")["paused"]:
            self._controls.read()
            return
        if _by_trigger(flow_run) and not self._engine.ledger.work.count_due(hook):
            # The late answer to a signal that was sent twice.
            self._api.call(
                "POST", "/flow_runs/bulk_delete", {"flow_runs": {"id": {"any_": [flow_run["id"]]}}}
            )
            return
        answer = self._api.set_state("flow_runs", flow_run["id"], "PENDING")
        if answer["status"] == "ACCEPT":
            pending = {**flow_run, "state": answer["state"], "state_type": "PENDING", "state_name": "Pending"}
            run = Run(self._engine, hook, flow_run["id"], triggered=_by_trigger(flow_run))
            execution = Execution(self._flows[hook], pending, run, self._wake.set)
            self._running[hook] = execution
            execution.start()

    def _settle_orphans(self) -> None:
        """End the runs of our own deployments that nobody is executing, as after a kill."""
        executing = {execution.work.id for execution in self._running.values()}
        for flow_run in self._api.runs(self._ids.values(), _UNFINISHED):
            if flow_run["id"] not in executing:
                state = "CANCELLED" if flow_run["state_type"] == "CANCELLING" else "CRASHED"
                self._api.set_state(
                    "flow_runs", flow_run["id"], state, "Its work is kept for the next run.", force=True
                )
        # Tasks report by events, which a killed server loses, so even a completed run can leave some.
        for state, endings in (("COMPLETED", ["COMPLETED"]), ("CRASHED", ["CRASHED", "CANCELLED", "FAILED"])):
            orphans = {
                "task_runs": {"state": {"type": {"any_": [*_UNFINISHED, "SCHEDULED"]}}},
                "flow_runs": {"state": {"type": {"any_": endings}}},
                "deployments": {"id": {"any_": list(self._ids.values())}},
            }
            for task_run in self._api.call("POST", "/task_runs/filter", orphans):
                self._api.set_state("task_runs", task_run["id"], state, force=True)

    def _wind_down(self) -> None:
        self.ready = False
        deadline = time.monotonic() + 3
        for execution in self._running.values():
            execution.join(max(0, deadline - time.monotonic()))
        self._running.clear()
        with suppress(PrefectDown):
            if self._ids:
                self._settle_orphans()


def _by_trigger(flow_run: Json) -> bool:
    return bool((flow_run["created_by"] or {}).get("type") == "AUTOMATION")

"""Each hook's three switches in Prefect: its deployment, its trigger and its schedule."""

import threading
import time
from collections.abc import Mapping

from engram.base.hook_names import Hook
from engram.deployments.api import PrefectApi
from engram.deployments.catalogue import CATALOGUE, schedule_of
from engram.deployments.register import trigger_name
from engram.operations.pauses import Entry, open_requests, paused_hooks, record_paused
from engram.operations.switches import Switch
from engram.runtime.engine import Engine
from engram.runtime.failures import unless_disk_fails


class Controls:
    def __init__(self, api: PrefectApi, engine: Engine) -> None:
        self._api = api
        self._engine = engine
        self._turn = threading.Lock()  # An older answer must not replace a newer one.
        self.off: dict[Switch, set[Hook]] = {"deployment": set(), "trigger": set(), "schedule": set()}
        self.read_at = 0.0

    def read(self, timeout: float = 20) -> None:
        if self._turn.acquire(timeout=timeout):
            try:
                self._read({}, timeout)
            finally:
                self._turn.release()

    def carry_out_requests(self) -> None:
        if not (requests := open_requests(self._engine.ledger)):
            return
        with self._turn:
            triggers = self._api.automations()
            for deployment in self._api.deployments():
                hook, path = deployment["name"], f"/deployments/{deployment['id']}"
                if requests.get(hook) == "pause":
                    self._api.call("POST", f"{path}/pause_deployment")
                elif requests.get(hook) == "resume":
                    self._api.call("POST", f"{path}/resume_deployment")
                    self._turn_on_schedule(hook, path, deployment["schedules"])
                    if (trigger := triggers.get(trigger_name(self._api, hook))) and not trigger["enabled"]:
                        self._api.call("PATCH", f"/automations/{trigger['id']}", {"enabled": True})
            self._read(requests)

    def _turn_on_schedule(self, hook: Hook, path: str, schedules: list[dict[str, object]]) -> None:
        if any(schedule["active"] for schedule in schedules):
            return
        for schedule in schedules:
            self._api.call("PATCH", f"{path}/schedules/{schedule['id']}", {"active": True})
        if not schedules and (every := schedule_of(hook, self._engine.settings)):
            self._api.call("POST", f"{path}/schedules", [{"schedule": {"interval": every.total_seconds()}}])

    def _read(self, carried_out: Mapping[Hook, Entry], timeout: float = 20) -> None:
        found = {deployment["name"]: deployment for deployment in self._api.deployments(timeout=timeout)}
        triggers = self._api.automations(timeout=timeout)
        hooks = [hook for hook in CATALOGUE if hook in found]
        disabled = {name for name, trigger in triggers.items() if not trigger["enabled"]}
        self.off = {
            "deployment": {hook for hook in hooks if found[hook]["paused"]},
            "trigger": {hook for hook in hooks if trigger_name(self._api, hook) in disabled},
            "schedule": {
                hook
                for hook in hooks
                if schedule_of(hook, self._engine.settings)
                and not any(schedule["active"] for schedule in found[hook]["schedules"])
            },
        }
        self.read_at = time.monotonic()
        ledger = self._engine.ledger
        to_be_made_paused = paused_hooks(ledger).difference(hooks)
        with unless_disk_fails(self._engine.problems):
            record_paused(
                ledger, self.off["deployment"] | self.off["trigger"] | to_be_made_paused, carried_out
            )

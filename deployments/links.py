"""Keeping the links in earlier runs' artifacts alive when the service comes back on another port."""

import re
import time

from engram.deployments.api import PrefectApi, PrefectDown
from engram.runtime.engine import Engine
from engram.runtime.failures import unless_disk_fails

_MARK = "links-lead-to"
_ADDRESS = re.compile(r"(?<=\]\()http://[^/\s]+(?=/ui/facts\?run=)")
_PER_STEP = 10
_REST_SECONDS = 60


class Links:
    def __init__(self, api: PrefectApi, engine: Engine) -> None:
        self._api, self._engine = api, engine
        self._read = 0
        self._resting_until = 0.0
        self._are_current = engine.ledger.marks.get(_MARK) == engine.url

    def mend_some(self) -> None:
        """A few at a time, newest first. No work waits for it, not even when it fails."""
        if self._are_current or not self._engine.url or time.monotonic() < self._resting_until:
            return
        try:
            self._mend(self._engine.url)
        except PrefectDown:
            self._resting_until = time.monotonic() + _REST_SECONDS

    def _mend(self, url: str) -> None:
        ours = {"flow_runs": {"tags": {"all_": [self._api.address.tag]}}, "sort": "CREATED_DESC"}
        some = self._api.call("POST", "/artifacts/filter", ours | {"offset": self._read, "limit": _PER_STEP})
        if not self._read:  # Until all are mended, they lead to no one address.
            with unless_disk_fails(self._engine.problems):
                self._engine.ledger.marks.delete(_MARK)
        for artifact in some:
            if (data := _ADDRESS.sub(url, str(artifact["data"]))) != str(artifact["data"]):
                self._api.call("PATCH", f"/artifacts/{artifact['id']}", {"data": data})
        self._read += len(some)
        if len(some) < _PER_STEP:
            self._are_current = True
            with unless_disk_fails(self._engine.problems):
                self._engine.ledger.marks.set(_MARK, url)

"""The runner's requests to Prefect, whose own client would wait out minutes of retries."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

import httpx

from engram.base import clock
from engram.base.errors import EngramError
from engram.base.hook_names import HOOKS
from engram.deployments.address import Address
from engram.inference.provider_errors import retry_after

Json = dict[str, Any]

_RATE_LIMIT_SECONDS, _REFUSAL_SECONDS = 5.0, 30.0


class PrefectDown(EngramError):
    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait
        """The seconds for which asking again is pointless or unwelcome."""


class PrefectApi:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._http = httpx.Client(
            base_url=address.api_url, headers=address.headers, timeout=20, trust_env=not address.embedded
        )

    def call(self, method: str, path: str, body: object = None, *, timeout: float = 20) -> Any:
        try:
            response = self._http.request(method, path, json=body, timeout=timeout)
        except httpx.HTTPError as error:
            raise PrefectDown(self._explain(f"does not answer ({type(error).__name__})")) from None
        if not response.is_success:
            raise self._refusal(response)
        try:
            return response.json() if response.content else None
        except ValueError:
            raise PrefectDown(self._explain("answered with something other than JSON")) from None

    def emit(self, event: str) -> None:
        resource = {
            "prefect.resource.id": f"engram.{self.address.instance}",
            "prefect.resource.name": "Engram",
        }
        self.call(
            "POST",
            "/events",
            [{"id": str(uuid4()), "occurred": _now(), "event": event, "resource": resource}],
        )

    def deployments(self, *, timeout: float = 20) -> list[Json]:
        ours = {"deployments": {"tags": {"all_": [self.address.tag]}}}
        return list(self.call("POST", "/deployments/filter", ours, timeout=timeout))

    def automations(self, *, timeout: float = 20) -> dict[str, Json]:
        """Ours, by name."""
        ours = {"automations": {"tags": {"all_": [self.address.tag]}}}
        return {one["name"]: one for one in self.call("POST", "/automations/filter", ours, timeout=timeout)}

    def runs(self, deployment_ids: Iterable[str], states: Iterable[str]) -> list[Json]:
        """Those in any of the states whose time has come, oldest first."""
        wanted = {
            "deployment_id": {"any_": list(deployment_ids)},
            "state": {"type": {"any_": list(states)}},
            "expected_start_time": {"before_": _now()},
        }
        return list(
            self.call("POST", "/flow_runs/filter", {"flow_runs": wanted, "sort": "EXPECTED_START_TIME_ASC"})
        )

    def set_state(
        self, kind: str, run_id: str, state: str, message: str | None = None, *, force: bool = False
    ) -> Json:
        body = {"state": {"type": state, "name": state.capitalize(), "message": message}, "force": force}
        return dict(self.call("POST", f"/{kind}/{run_id}/set_state", body))

    def close(self) -> None:
        self._http.close()

    def _refusal(self, response: httpx.Response) -> PrefectDown:
        status = response.status_code
        wait = retry_after(httpx.HTTPStatusError("", request=response.request, response=response))
        if status == 401:
            message = "Prefect refuses Engram's credentials, so work waits. Correct `prefect.auth`."
        elif status == 403:
            message = (
                f"Prefect forbids a request{_reason(response)}, so work waits. Engram needs {len(HOOKS)}"
                " deployments and as many automations: check your plan's limits and what `prefect.auth` may"
                " do, or unset `prefect.api_url`."
            )
        elif status == 429:
            message = "Prefect limits how often Engram may ask, so work waits. It goes on by itself."
        else:
            return PrefectDown(self._explain(f"answered HTTP {status}"), status, wait)
        return PrefectDown(
            message, status, wait or (_RATE_LIMIT_SECONDS if status == 429 else _REFUSAL_SECONDS)
        )

    def _explain(self, what: str) -> str:
        step = (
            "It is restarted by itself; if this lasts, see service.log in the home."
            if self.address.embedded
            else "Check that server and `prefect.api_url`."
        )
        return f"The Prefect server {what}, so work waits. {step}"


def _reason(response: httpx.Response) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return f" ({' '.join(str(response.json()['detail']).split())[:200].rstrip('.')})"
    return ""


def _now() -> str:
    return clock.now().isoformat()

"""A Prefect server that limits what its users may have and how often they may ask, as Prefect Cloud does."""

import threading
from types import SimpleNamespace

import httpx
import pytest

from engram.deployments.address import Address
from engram.deployments.runner import Runner


def first_failure(world, answer):
    """The runner's problem and its wait, when making a deployment gets `answer`."""

    def server(request):
        if request.url.path == "/api/deployments/":
            return answer
        return httpx.Response(200, json=[] if request.url.path.endswith("/filter") else {"id": "1"})

    address = Address("http://127.0.0.1:1/api", "pnu_key", "home", embedded=False)
    runner, stopped, waits = Runner(world.engine, address), threading.Event(), []
    runner._api._http = httpx.Client(base_url=address.api_url, transport=httpx.MockTransport(server))
    runner.run_until(SimpleNamespace(is_set=stopped.is_set, wait=lambda s: (waits.append(s), stopped.set())))
    return runner.problem, waits[0]


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_kept_to(world, status):
    problem, wait = first_failure(world, httpx.Response(status, headers={"Retry-After": "42"}))
    assert wait == 42 and ("limits how often" in problem) == (status == 429)


def test_a_plans_limit_is_not_called_a_wrong_key(world):
    detail = {"detail": "You have reached the maximum number of deployments for your workspace."}
    problem, wait = first_failure(world, httpx.Response(403, json=detail))
    assert "maximum number of deployments" in problem and "plan" in problem and "credentials" not in problem
    assert wait >= 30


def test_a_wrong_key_is_named_and_not_tried_in_a_loop(world):
    problem, wait = first_failure(world, httpx.Response(401))
    assert "Correct `prefect.auth`" in problem and wait >= 30

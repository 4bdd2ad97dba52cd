"""Beyond one machine: the user's own Prefect server, and Dask."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx
import numpy as np
import pytest

from engram.deployments.address import Address
from engram.deployments.api import PrefectApi, PrefectDown
from engram.deployments.register import register
from engram.service.instance import free_port
from engram.settings import Settings
from tests.support.driver import wait_until
from tests.support.service import RunningService

INITDB = next(iter(glob.glob("/usr/lib/postgresql/*/bin/initdb")), None) or shutil.which("initdb")


@contextmanager
def running(*command, **options):
    with subprocess.Popen([*map(str, command)], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def postgresql():
    if INITDB is None:
        pytest.skip("needs PostgreSQL's initdb")
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        subprocess.run(
            [INITDB, "-D", "data", "-U", "prefect", "-E", "UTF8", "--no-sync"], check=True, **options
        )
        port = free_port(0)
        server = [INITDB.replace("initdb", "postgres"), "-D", "data", "-p", port, "-k", folder, "-F"]
        with running(*server, **options):
            ready = [INITDB.replace("initdb", "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_until(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql+asyncpg://prefect@127.0.0.1:{port}/postgres"


@pytest.mark.slow
def test_on_the_users_own_server_nothing_foreign_is_touched(postgresql, tmp_path):
    port = free_port(0)
    variables = os.environ | {
        "PREFECT_HOME": str(tmp_path),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": postgresql,
        "PREFECT_SERVER_API_AUTH_STRING": "admin:secret",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
    }
    url = f"http://127.0.0.1:{port}/api"
    engram = RunningService(tmp_path / "home", prefect={"api_url": url, "auth": "admin:secret"})
    with ExitStack() as stack:
        stack.enter_context(
            running(sys.executable, "-m", "prefect", "server", "start", "--port", port, env=variables)
        )
        prefect = httpx.Client(base_url=url, auth=("admin", "secret"), timeout=60, trust_env=False)

        def is_up():
            with suppress(httpx.TransportError):
                return prefect.get("/health").is_success

        wait_until(is_up, 300)
        # Somebody else's flow with one of our names, and a run of it that looks abandoned.
        flow = prefect.post("/flows/", json={"name": "capture"}).json()["id"]
        deployment = prefect.post("/deployments/", json={"name": "capture", "flow_id": flow}).json()["id"]
        theirs = [
            prefect.post(
                f"/deployments/{deployment}/create_flow_run", json={"state": {"type": state}}
            ).json()["id"]
            for state in ("RUNNING", "SCHEDULED")
        ]
        before = prefect.get(f"/deployments/{deployment}").json()

        stack.callback(engram.stop)
        engram.start()
        engram.talk("s", "My sister Ines is allergic to walnuts.")
        assert "walnuts" in engram.told("next")
        engram.ask_prefect(f"/deployments/{engram.deployments()['maintain']['id']}/create_flow_run")
        wait_until(lambda: [run for run in engram.runs("maintain") if run["state_type"] == "COMPLETED"])
        assert all(engram.tag in run["tags"] for run in engram.runs("capture"))
        engram.stop()

        assert prefect.get(f"/deployments/{deployment}").json() == before
        assert [prefect.get(f"/flow_runs/{run}").json()["state_type"] for run in theirs] == [
            "RUNNING",
            "SCHEDULED",
        ]
        assert not (engram.home.prefect / "prefect.db").exists()


def test_a_server_that_is_too_old_or_refuses_the_password_is_explained(service, monkeypatch):
    address = Address(service.details["prefect_url"], "admin:wrong", "unused", embedded=False)
    with pytest.raises(PrefectDown, match=r"prefect\.auth"):
        register(PrefectApi(address), Settings())
    monkeypatch.setattr("engram.deployments.register._OLDEST_SERVER", (3, 99))
    with pytest.raises(PrefectDown, match="Upgrade it"):
        register(
            PrefectApi(Address(address.api_url, service.details["prefect_auth"], "unused", False)), Settings()
        )


def import_bookmarks(world, count):
    items = [
        {"url": f"https://example.org/{n}", "title": f"Field notes on bird number {n}"} for n in range(count)
    ]
    world.send("bookmarks", "s", items=items)
    world.settle()
    vectors = world.engine.memories.vectors(world.engine.memories.ids(None))
    assert len(vectors) == count
    return np.array([vectors[key] for key in sorted(vectors)])


@pytest.mark.slow
def test_dask_embeds_an_import_as_this_machine_would_though_a_worker_is_killed(make_world, tmp_path):
    from distributed import Client

    address = f"tcp://127.0.0.1:{free_port(0)}"
    dask = [sys.executable, "-m", "dask"]
    worker = [
        *dask,
        "worker",
        address,
        "--host",
        "127.0.0.1",
        "--no-nanny",
        "--no-dashboard",
        "--nthreads",
        1,
    ]
    quiet = ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(
            running(*dask, "scheduler", "--host", address, "--no-dashboard", *quiet, cwd=tmp_path)
        )
        workers = [stack.enter_context(running(*worker, *quiet, "--name", n, cwd=tmp_path)) for n in range(2)]
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)

        def tasks_done_and_under_way():
            states = client.run(
                lambda dask_worker: (
                    dask_worker.state.executed_count,
                    dask_worker.state.executing_count,
                    dask_worker.name,
                )
            )
            return {int(name): (done, under_way) for done, under_way, name in states.values()}

        world = make_world(prefect={"dask_address": address})
        with ThreadPoolExecutor() as pool:
            on_cluster = pool.submit(import_bookmarks, world, 1_000)
            wait_until(lambda: tasks_done_and_under_way()[0][1])
            workers[0].kill()
            vectors = on_cluster.result()
        assert tasks_done_and_under_way()[1][0] >= 10 and "dask" not in world.engine.problems
    assert np.array_equal(vectors, import_bookmarks(make_world(), 1_000))


def test_without_its_cluster_an_import_is_embedded_here_and_status_says_so(make_world, monkeypatch):
    monkeypatch.setattr("engram.tasks.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        world = make_world(prefect={"dask_address": f"tcp://127.0.0.1:{closed.getsockname()[1]}"})
        import_bookmarks(world, 3)
    assert any("Dask cannot be used" in problem for problem in world.status()["problems"])

"""Starting the service. It is the only module that imports `engram.deployments`."""

import json
import os
import signal
import sys
import threading
from contextlib import ExitStack

from engram.base.home import Home
from engram.base.offline import silence_dependencies
from engram.base.processes import imports_without_gc
from engram.base.remote import refuse_if_joined
from engram.deployments.address import Address, configure_prefect
from engram.deployments.embedded import EmbeddedServer
from engram.service.allocator import share_heaps
from engram.service.importing import validators_on_first_use
from engram.service.instance import Keys, Listeners, free_port, listen, publish
from engram.service.logs import keep_log
from engram.settings import Settings, load_settings
from engram.storage.home_lock import only_instance
from engram.storage.versions import refuse_newer

_SWITCH_SECONDS = 0.0005
"""A request gives up the GIL dozens of times, and beside a busy flow waits this long for it each time."""
_EMBEDDER_FIRST_SECONDS = 1.5
"""The first recall waits for the embedder, whose loading would share the GIL with Prefect's import."""


def serve(home: Home, port: int | None) -> None:
    share_heaps()
    sys.setswitchinterval(_SWITCH_SECONDS)
    silence_dependencies()
    refuse_newer(home)
    refuse_if_joined(home)
    settings = load_settings(home)
    os.umask(0o077)
    home.create()
    # Also after the API has stopped, when uvicorn raises the signal again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with only_instance(home), ExitStack() as stack:
        os.chdir(home.path)  # Prefect reads settings from whatever folder it finds itself in.
        keep_log(home)
        listeners = stack.enter_context(listen(settings.service, port))
        keys = Keys.of(home)
        address = _prefect_address(settings, keys, port, listeners)
        configure_prefect(home, address)
        if address.embedded:
            stack.callback(EmbeddedServer(home, address).stop)
        _run(home, settings, listeners, keys, address)


def _prefect_address(settings: Settings, keys: Keys, port: int | None, listeners: Listeners) -> Address:
    if url := settings.prefect.api_url:
        auth = settings.prefect.auth.get_secret_value() if settings.prefect.auth else None
        return Address(url.rstrip("/"), auth, keys.instance, embedded=False)
    beside = free_port(0 if port == 0 else listeners.local.getsockname()[1] + 1)
    return Address(f"http://127.0.0.1:{beside}/api", keys.prefect_auth, keys.instance, embedded=True)


def _run(home: Home, settings: Settings, listeners: Listeners, keys: Keys, address: Address) -> None:
    # Imported only now, so that the Prefect server starts meanwhile.
    with imports_without_gc():
        with (
            validators_on_first_use()
        ):  # LanceDB's client for remote catalogues has hundreds, all unused here.
            import lancedb  # noqa: F401

        from engram.inference.embed.remote import is_remote
        from engram.runtime.engine import Engine
        from engram.service.app import create_app
        from engram.service.chores import Chores, recover
        from engram.service.server import run_servers
        from engram.service.status import Service

    engine = Engine(home, settings)
    engine.models.embedder.start_loading()
    if engine.models.reranker:
        engine.models.reranker.start_loading()
    engine.url = f"http://127.0.0.1:{listeners.local.getsockname()[1]}"
    recover(engine)
    service, stopping = Service(engine, address.api_url), threading.Event()

    def run_flows() -> None:
        if not is_remote(settings.embedding):
            engine.models.embedder.start_loading(_EMBEDDER_FIRST_SECONDS)
        with imports_without_gc():
            from engram.deployments.runner import Runner  # Recall need not wait for Prefect's import.

        service.runner = runner = Runner(engine, address)
        runner.run_until(stopping)

    details = {"url": engine.url, "token": keys.token, "pid": os.getpid()}
    details |= {"prefect_url": address.api_url, "prefect_auth": address.auth}

    def stay_findable(_: Engine) -> None:
        if not stopping.is_set():
            publish(home, json.dumps(details))

    def measure_lag(_: Engine) -> None:
        service.measure_lag()

    chores = Chores(engine, (1, stay_findable), (0.5, measure_lag))
    threads = [
        threading.Thread(target=run_flows, name="runner", daemon=True),
        threading.Thread(target=chores.run_until, args=(stopping,), name="chores", daemon=True),
    ]
    app = create_app(service, keys.token)
    try:
        stay_findable(engine)
        for thread in threads:
            thread.start()
        print(
            f"Engram is at {engine.url}, and Prefect at {address.api_url.removesuffix('/api')}.", flush=True
        )
        if settings.service.public_url:
            print(f"Other machines reach it at {settings.service.public_url}.", flush=True)
        run_servers(app, listeners)
    finally:
        stopping.set()
        home.service_file.unlink(missing_ok=True)
        engine.ledger.work.changed.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(6)

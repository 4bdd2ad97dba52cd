"""Single measurements of a running service, in seconds unless they say otherwise."""

import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import psutil

from benchmarks.running import finish_work, wait_for
from engram.deployments.catalogue import trigger_of
from tests.support.service import RunningService, environment_for

_REST_SECONDS = 3
"""Long enough for a service to merge its last commits."""


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def rest(service: RunningService) -> None:
    finish_work(service)
    time.sleep(_REST_SECONDS)


def recall(service: RunningService, query: str, session: dict[str, str] | None = None) -> float:
    start = time.perf_counter()
    if not service.recall(query, session):
        raise SystemExit("A recall found nothing, so its time would mean nothing.")
    return time.perf_counter() - start


def recalls(
    service: RunningService, queries: Iterable[str], session: dict[str, str] | None = None
) -> list[float]:
    """Give queries that this service has not seen: it remembers recent vectors."""
    return [recall(service, query, session) for query in queries]


@contextmanager
def importing(service: RunningService, transcript: Path) -> Iterator[subprocess.Popen[bytes]]:
    """`engram ingest`, from the moment at which the service has work."""
    command = [sys.executable, "-m", "engram", "ingest", str(transcript)]
    environment = environment_for(service.home.path)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as cli:
        wait_for(lambda: cli.poll() is not None or service.status()["busy"], 0.05)
        yield cli
        complaints = cli.communicate()[1].decode()
    if cli.returncode:
        raise SystemExit(f"`engram ingest` failed: {complaints}")


def backfill(service: RunningService, transcript: Path, messages: int) -> tuple[float, float]:
    """Until keywords find every message, and until vectors and facts are there too."""
    wanted = service.status()["episodes"] + messages
    with importing(service, transcript) as cli:
        start = time.perf_counter()
        wait_for(lambda: cli.poll() or service.status()["episodes"] >= wanted, 0.2)
        searchable = time.perf_counter() - start
    finish_work(service)
    return searchable, time.perf_counter() - start


def _turn(session: str, text: str) -> dict[str, object]:
    messages = [
        {"role": "user", "content": text},
        {"role": "assistant", "content": "I will keep that in mind."},
    ]
    return {"id": uuid.uuid4().hex, "type": "turn", "session": {"id": session}, "messages": messages}


def acknowledgement(service: RunningService, text: str) -> float:
    event = _turn("acknowledged", text)
    return timed(lambda: service.post("/v1/events", event))


def turn_to_searchable(service: RunningService) -> float:
    word = uuid.uuid4().hex[:10]
    event = _turn(word, f"The locker at the pool is called {word}.")
    start = time.perf_counter()
    service.post("/v1/events", event)
    wait_for(lambda: any(word in memory["text"] for memory in service.recall(word)), 0.05)
    return time.perf_counter() - start


def empty_run(service: RunningService, turn_sent: datetime) -> float:
    """By Prefect's own clock: the last turn's event until its run existed, plus a run with nothing to do.

    The runner discards a triggered run that has no work, so the empty one is started as the UI would.
    """
    wanted = {"event": {"name": [trigger_of("capture")]}, "occurred": {"since": turn_sent.isoformat()}}

    def signals() -> list[str]:
        found = service.ask_prefect("/events/filter", {"filter": wanted})["events"]
        return sorted(event["occurred"] for event in found)

    wait_for(signals, 0.5)  # Prefect saves events in batches, seconds after it has acted on them.
    triggering = _between(signals()[0], service.runs("capture")[0]["created"])
    run = service.ask_prefect(f"/deployments/{service.deployments()['capture']['id']}/create_flow_run")

    def state() -> dict[str, str]:
        return dict(service.prefect.get(f"/flow_runs/{run['id']}").json())

    wait_for(lambda: state()["end_time"], 1)
    return triggering + _between(state()["start_time"], state()["end_time"])


def _between(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def start_to_recall(service: RunningService, query: str) -> float:
    service.stop()
    start = time.perf_counter()
    recall(service.start(ready=False), query)
    seconds = time.perf_counter() - start
    wait_for(lambda: service.status()["ready"], 0.5)
    return seconds


def start_to_ready(service: RunningService) -> float:
    service.stop()
    return timed(service.start)


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(process.kill)
        yield


def _processes(service: RunningService) -> list[psutil.Process]:
    main = psutil.Process(service.process.pid)
    return [main, *main.children(recursive=True)]


def cpu_seconds(service: RunningService) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in _processes(service)))


def megabytes(service: RunningService) -> float:
    return float(sum(process.memory_info().rss for process in _processes(service))) / 1e6


def idle(service: RunningService, seconds: float) -> tuple[float, float]:
    """Megabytes resident and the percentage of a core, of the service and its children."""
    before = cpu_seconds(service)
    time.sleep(seconds)
    return megabytes(service), 100 * (cpu_seconds(service) - before) / seconds

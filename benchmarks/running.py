"""What the benchmarks do with a real service: start it, fill it through the public API, print a table."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from benchmarks.corpora import Corpus
from benchmarks.peers import PEERS, installed
from engram.hosts.checks import LANGUAGE_ADVICE
from tests.support.driver import Driver
from tests.support.service import RunningService

_PATIENCE_SECONDS = 3_600


def add_home_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--home", type=Path, help="keep the memory here, so that the next run need not fill it"
    )


def add_peers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers-python", default=sys.executable, help="a Python that has the `peers` extra")


def peers_in(python: str) -> list[str]:
    found = installed(python)
    for peer in PEERS.keys() - found:
        note(f"{peer} is left out, because it is not installed. docs/benchmarks.md says how to get it.")
    return found


@contextmanager
def service_in(home: Path | None, **settings: Any) -> Iterator[RunningService]:
    """A service with default settings but for those given. No home means a temporary one."""
    with ExitStack() as stack:
        folder = home.resolve() if home else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        service = RunningService(folder, **settings)
        stack.callback(service.stop)
        yield service.start()


def wait_for(condition: Callable[[], object], every: float) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The service has not finished within an hour. See service.log in its home.")
        time.sleep(every)


def finish_work(service: Driver) -> None:
    """Figures from a service that dropped work or lacks its embedder would mean nothing."""
    wait_for(lambda: not service.status()["busy"], 0.5)
    status = service.status()
    problems = [problem for problem in status["problems"] if not problem.startswith(LANGUAGE_ADVICE)]
    if problems or status["work"]["failed"]:
        raise SystemExit(f"The service is not well: {status}")


def session_for(corpus: Corpus) -> dict[str, str]:
    return {"id": f"{corpus.name}/questions", "user": corpus.name}


def send(service: Driver, corpus: Corpus) -> None:
    """Each corpus is a user of its own, and each of its sessions one event."""
    events = [
        {
            "id": f"{corpus.name}/{name}",
            "type": "turn",
            "session": {"id": f"{corpus.name}/{name}", "user": corpus.name},
            "messages": [
                {"role": "user", "id": t.id, "name": t.speaker, "content": t.text, "at": t.at.isoformat()}
                for t in turns
            ],
        }
        for name, turns in groupby(corpus.turns, lambda turn: turn.session)
    ]
    for start in range(0, len(events), 100):
        service.post("/v1/events", events[start : start + 100])


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def percent(values: Iterable[float]) -> str:
    listed = list(values)
    return f"{100 * sum(listed) / len(listed):.1f}"


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([heading, ["---"] * len(heading)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)

"""How long each list of the memory page takes to open in a large home.

    python -m benchmarks.page [--rows 100000] [--facts 0.5] [--home PATH]

The rows are made up, and written straight to the store without vectors, so search is by keywords alone.
A request is timed from the application's door to its last byte, with no network and no browser.
"""

import argparse
import gc
import random
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from fastapi.testclient import TestClient

from benchmarks import made_up
from engram.base import clock
from engram.base.home import Home
from engram.base.ids import derive_id
from engram.domain.record import Episode, Fact, Record
from engram.model import Session
from engram.runtime.callers import locate
from engram.runtime.engine import Engine
from engram.service.app import create_app
from engram.service.status import Service
from engram.settings import Settings
from engram.storage.ledger.changes import NewChange

TARGET_SECONDS = 0.5
_TRIALS = 5
_ROWS_PER_WRITE = 8_000
_ROWS_PER_SESSION = 40
_NAMES, _PROJECTS, _CONFLICTS, _RUN_FACTS, _RECALLS = 3_000, 40, 200, 2_000, 20_000
_TYPES = {"observation": 70, "preference": 10, "decision": 10, "insight": 8, "correction": 1, "profile": 1}
_LISTS = [
    "",
    "timeline",
    "timeline?type=decision&project=project-1",
    "timeline?show=history",
    "timeline?show=pinned",
    "timeline?show=messages",
    "timeline?q=dentist",
    "people",
    "person?name=Name+1",
    "person?name=Ines",
    "projects",
    "project?name=project-1",
    "conflicts",
    "sessions",
    "facts?run=large",
    "analytics",
    "hooks",
]


def fill(engine: Engine, rows: int, share_of_facts: float) -> None:
    chance, now, texts = random.Random(1), clock.now(), [fact.english for fact in made_up.facts()]
    session = locate(engine, Session(id="chat")).session
    periods = [
        engine.ledger.sessions.new_period(session, "user:owner") for _ in range(rows // _ROWS_PER_SESSION + 1)
    ]

    def row(number: int) -> Record:
        at = now - timedelta(minutes=10 * number)
        shared = {
            "id": derive_id(number),
            "text": f"{chance.choice(texts)} ({number})",
            "scope": "user:owner" if number % 20 else "group:family",
            "agent": "main",
            "project": f"project-{chance.randrange(_PROJECTS)}" if number % 3 == 0 else None,
            "origin": "user",
            "said_at": at,
            "received_at": at,
            "source_kind": "conversation",
            "thread": periods[number // _ROWS_PER_SESSION].id,
        }
        if chance.random() >= share_of_facts:
            return Episode(role="user", seq=number % _ROWS_PER_SESSION, **shared)
        return Fact(
            type=chance.choices(list(_TYPES), list(_TYPES.values()))[0],
            status="superseded" if number % 10 == 1 else "active",
            pinned=number % 2_000 == 2,
            entities=[f"Name {int(_NAMES ** chance.random())}" for _ in range(2)],
            happened_on=(now + timedelta(chance.randrange(-300, 30))).date() if number % 50 == 3 else None,
            **shared,
        )

    facts = []
    for start in range(0, rows, _ROWS_PER_WRITE):
        some = [row(number) for number in range(start, min(rows, start + _ROWS_PER_WRITE))]
        engine.memories.put(some, {})
        facts += [record.id for record in some if record.kind == "fact"]
    sister = {"id": "sister", "kind": "fact", "text": "My sister Ines is a vet.", "entities": ["Ines"]}
    engine.memories.put([row(2).model_copy(update=sister | {"type": "observation"})], {})
    engine.memories.compact()
    with engine.ledger.transaction():
        for period in periods:
            engine.ledger.sessions.save_period(period)
        for _ in range(_CONFLICTS):
            engine.ledger.conflicts.add("user:owner", *chance.sample(facts, 2))
        engine.ledger.changes.append((NewChange("added", key) for key in facts[_RUN_FACTS:]), None)
        engine.ledger.changes.append((NewChange("added", key) for key in facts[:_RUN_FACTS]), "large")
    for _ in range(_RECALLS):
        engine.ledger.activity.add_later("recalls", route="context", ids=chance.sample(facts, 5))
    engine.analytics.append()


def measure(engine: Engine, paths: list[str]) -> bool:
    app = create_app(Service(engine, "http://127.0.0.1:1/api"), "token")
    gc.freeze()  # As the service does after its imports.
    slowest = 0.0
    with TestClient(app, base_url="http://127.0.0.1") as browser:
        browser.get(f"/ui/sign-in?code={app.state.visitors.new_link()}", follow_redirects=False)
        print(f"{'ms':<44}{'first':>8}{'its CPU':>8}{'median':>8}{'its CPU':>8}")
        for path in paths:
            first, *later = (_timed(browser, path) for _ in range(1 + _TRIALS))
            usual = [statistics.median(column) for column in zip(*later, strict=True)]
            print(f"/ui/{path:<40}" + "".join(f"{1000 * seconds:8.0f}" for seconds in (*first, *usual)))
            slowest = max(slowest, first[0], usual[0])
    return slowest < TARGET_SECONDS


def _timed(browser: TestClient, path: str) -> tuple[float, float]:
    """By the clock, and in the CPU time of all threads, which other programs do not lengthen."""
    started, used = time.perf_counter(), time.process_time()
    browser.get(f"/ui/{path}").raise_for_status()
    return time.perf_counter() - started, time.process_time() - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--facts", type=float, default=0.5, help="the share of rows that are facts")
    parser.add_argument("--home", type=Path, help="keep the home here, and use it again if it is there")
    parser.add_argument("--only", default="", help="time only the addresses that have this in them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(Home(arguments.home or Path(folder)), Settings())
        if not engine.memories.count():
            fill(engine, arguments.rows, arguments.facts)
        print(f"{engine.memories.count():,} memories")
        is_met = measure(engine, [path for path in _LISTS if arguments.only in path])
        engine.close()
    raise SystemExit(0 if is_met else f"A list took more than {TARGET_SECONDS} s.")


if __name__ == "__main__":
    main()

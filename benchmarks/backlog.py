"""How fast a backlog of `observe` jobs drains with a scripted language model. Prefect is left out.

python -m benchmarks.backlog [--sessions N] [--jobs N] [--seconds S ...] [--calls N ...]
"""

import argparse
import shutil
import tempfile
import time
from itertools import cycle, product
from pathlib import Path

from benchmarks.running import print_table
from engram.inference.litellm import load_litellm
from tests.support.scripted_model import ScriptedModel, fact, slow
from tests.support.world import World

_FACTS = Path(__file__).parent / "data" / "facts.txt"
_TURNS_PER_JOB = 3
_STORED = 10


def fill(home: Path, sessions: int, jobs: int) -> None:
    rows = _FACTS.read_text(encoding="utf-8").splitlines()
    said = cycle(row.partition("|")[0] for row in rows if "|" in row)
    world = World(home)
    for _ in range(_STORED):
        world.remember(next(said))
    for turn in range(jobs * _TURNS_PER_JOB):
        world.turn(f"session-{turn % sessions}", statement := next(said), f"I see. {statement}")
    world.run("capture")
    world.run("enrich")
    world.engine.ledger.db.run("DELETE FROM work WHERE hook != 'observe'")
    world.close()


def jobs_per_second(home: Path, seconds: float, calls: int) -> float:
    """Each reply has one fact, which is stored."""
    with ScriptedModel() as model:
        model.always(lambda asked: slow({"facts": [fact(asked.section("new").splitlines()[1])]}, seconds))
        world = World(home, llm=model.settings(concurrent_calls=calls))
        started = time.monotonic()
        while world.engine.ledger.work.count_due("observe"):
            world.run("observe")
        elapsed = time.monotonic() - started
        world.close()
        return len(model.requests) / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=8)
    parser.add_argument("--jobs", type=int, default=16)
    parser.add_argument("--seconds", type=float, nargs="+", default=[0, 2], help="how long a reply takes")
    parser.add_argument("--calls", type=int, nargs="+", default=[1, 4], help="`llm.concurrent_calls`")
    arguments = parser.parse_args()
    load_litellm()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        fill(filled := Path(folder, "filled"), arguments.sessions, arguments.jobs)
        jobs_per_second(shutil.copytree(filled, Path(folder, "warm-up")), 0, 1)
        for number, (seconds, calls) in enumerate(product(arguments.seconds, arguments.calls)):
            home = shutil.copytree(filled, Path(folder, str(number)))
            rows.append((seconds, calls, f"{jobs_per_second(home, seconds, calls):.1f}"))
    print_table(("Seconds a reply", "Calls at once", "Jobs a second"), rows)


if __name__ == "__main__":
    main()

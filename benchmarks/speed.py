"""Latency, throughput and footprint of a real service, beside mem0's on the same machine.

python -m benchmarks.speed --locomo FILE [--real FOLDER] [--quick] [--only ROW ...]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks import real_messages, running, timing
from benchmarks.corpora import Corpus, locomo
from benchmarks.large_home import fill_home, write_transcript
from benchmarks.peers import PeerRun, run_peer
from engram.base.limits import TEXT_CHARS
from engram.inference.embed.local import english_encoder
from tests.support.service import RunningService
from training.real_messages import conversations


class Sizes(NamedTuple):
    rows: int
    """Of the smaller store. The larger has ten times as many."""
    queries: int
    imported: int
    turns: int
    idle_seconds: int


FULL, QUICK = Sizes(10_000, 100, 1_000, 7, 30), Sizes(2_000, 30, 200, 3, 10)


class Row(NamedTuple):
    what: str
    engram: str
    beside: str
    target: str
    met: bool | None
    """None without mem0 to compare with."""


class Bench:
    """What the rows share. Each part is made when a row first needs it."""

    def __init__(self, corpora: list[Corpus], sizes: Sizes, peers_python: str, stack: ExitStack) -> None:
        self.sizes, self.corpus, self._peers_python, self._stack = sizes, corpora[0], peers_python, stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.questions = list(dict.fromkeys(q.text for q in self.corpus.questions))[: sizes.queries]
        self._asked = 0
        self.real: Path | None = None
        self.million_home: Path | None = None

    def fresh_questions(self) -> Iterator[str]:
        """A number makes each new to the service, so that each is embedded."""
        while True:
            self._asked += 1
            yield f"{self.questions[self._asked % len(self.questions)]} {self._asked}"

    def recalls(self, service: RunningService) -> list[float]:
        timing.rest(service)
        return timing.recalls(service, islice(self.fresh_questions(), self.sizes.queries + 3))[3:]

    def transcript(self, name: str) -> Path:
        write_transcript(self.folder / f"{name}.jsonl", self.corpus.turns, self.sizes.imported)
        return self.folder / f"{name}.jsonl"

    def service(self, name: str, rows: int, home: Path | None = None) -> RunningService:
        running.note(f"Starting a service with {rows:,} memories.")
        home = home or self.folder / name
        if rows and not home.exists():
            fill_home(home, self.corpus.turns, rows)
        return self._stack.enter_context(running.service_in(home))

    @cached_property
    def one_conversation(self) -> RunningService:
        service = self.service("conversation", 0)
        running.send(service, self.corpus)
        return service

    @cached_property
    def small(self) -> RunningService:
        return self.service("small", self.sizes.rows)

    @cached_property
    def large(self) -> RunningService:
        return self.service("large", 10 * self.sizes.rows)

    @cached_property
    def mem0(self) -> PeerRun | None:
        if "mem0" not in running.peers_in(self._peers_python):
            return None
        return run_peer(self._peers_python, "mem0", [t.labelled for t in self.corpus.turns], self.questions)


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms"


def recall(bench: Bench) -> Iterator[Row]:
    theirs = median(bench.mem0.search_seconds) if bench.mem0 else None
    service = bench.one_conversation
    timing.rest(service)
    ours = median(timing.recalls(service, bench.questions, running.session_for(bench.corpus)))
    service.stop()
    beside = f"mem0 in process: {_ms(theirs)}" if theirs else "no mem0"
    what = f"Recall p50 over HTTP, {len(bench.corpus.turns)} messages"
    yield Row(what, _ms(ours), beside, "a quarter", ours <= theirs / 4 if theirs else None)


def start(bench: Bench) -> Iterator[Row]:
    seconds = median(timing.start_to_recall(bench.small, next(bench.fresh_questions())) for _ in range(3))
    yield Row("Start to first answered recall", f"{seconds:.1f} s", "", "about 5 s", seconds <= 5)


def start_under_load(bench: Bench) -> Iterator[Row]:
    quiet = timing.start_to_ready(bench.small)
    with timing.busy_processes(2):
        busy = timing.start_to_ready(bench.small)
    what = "Start to ready beside two busy processes"
    yield Row(what, f"{busy:.1f} s", f"without: {quiet:.1f} s", "at most 3 times", busy <= 3 * quiet)


def idle(bench: Bench) -> Iterator[Row]:
    timing.turn_to_searchable(bench.small)
    timing.rest(bench.small)
    megabytes, share = timing.idle(bench.small, bench.sizes.idle_seconds)
    figures = f"{megabytes:.0f} MB, {share:.1f}% of a core"
    yield Row("Idle, both processes", figures, "", "600 MB and 2%", megabytes <= 600 and share <= 2)


def turn(bench: Bench) -> Iterator[Row]:
    turns, runs = [], []
    for _ in range(bench.sizes.turns):
        running.finish_work(bench.small)
        sent = datetime.now(UTC)
        turns.append(timing.turn_to_searchable(bench.small))
        running.finish_work(bench.small)
        runs.append(timing.empty_run(bench.small, sent))
    ours, empty = median(turns), median(runs)
    beside = f"empty triggered run: {_ms(empty)}"
    yield Row("Turn to searchable, p50", _ms(ours), beside, "at most 3 times", ours <= 3 * empty)


def burst(bench: Bench) -> Iterator[Row]:
    if not bench.real:
        running.note("The burst is left out, because it needs --real.")
        return
    chats = (each for each in conversations(bench.real) if (each.kind, each.part) == ("chats", "fitted"))
    events: list[dict[str, object]] = []
    turns = 0
    while turns < bench.sizes.imported and (chat := next(chats, None)):
        own = list(real_messages.events(chat))
        events, turns = events + own, turns + len(own) - 1
    timing.turn_to_searchable(bench.small)
    timing.rest(bench.small)
    before = timing.cpu_seconds(bench.small)
    for event in events:
        bench.small.post("/v1/events", event)
    running.finish_work(bench.small)
    each, size = (timing.cpu_seconds(bench.small) - before) / turns, timing.megabytes(bench.small)
    what = f"CPU for a turn of a real chat, both processes, in a burst of {turns:,}"
    yield Row(what, _ms(each), "", "80 ms", each <= 0.08)
    yield Row("Memory just after it, both processes", f"{size:.0f} MB", "", "under 1 GB", size < 1_000)


def long_message(bench: Bench) -> Iterator[Row]:
    with running.service_in(None) as service:
        usual = median(timing.turn_to_searchable(service) for _ in range(bench.sizes.turns))
        said = (f"{each.text} ({number})" for number, each in enumerate(cycle(bench.corpus.turns)))
        service.turn(
            {"id": "long", "user": "another"}, "\n".join(islice(said, TEXT_CHARS // 20))[:TEXT_CHARS]
        )
        first, *later = (timing.turn_to_searchable(service) for _ in range(1 + bench.sizes.turns))
    for what, seconds in (("right after", first), ("p50, while it embeds", median(later))):
        what = f"Turn to searchable, {what} another user's {TEXT_CHARS:,} characters"
        yield Row(what, _ms(seconds), f"before: {_ms(usual)}", "at most twice", seconds <= 2 * usual)


def acknowledge(bench: Bench) -> Iterator[Row]:
    for what, between, count in (
        ("one turn at a time", lambda: running.finish_work(bench.small), 3 * bench.sizes.turns),
        ("20 turns a second", lambda: time.sleep(0.05), bench.sizes.queries),
    ):
        times, floor = [], []
        for said in bench.corpus.turns[:count]:
            between()
            floor.append(timing.timed(lambda: bench.small.get("/health")))
            times.append(timing.acknowledgement(bench.small, said.text))
        ours, beside = median(times), f"GET /health: {_ms(median(floor))}"
        yield Row(f"Acknowledging an event, p50, {what}", _ms(ours), beside, "about 5 ms", ours <= 0.006)


def scale(bench: Bench) -> Iterator[Row]:
    services = bench.small, bench.large
    small, large = (median(bench.recalls(service)) for service in services)
    what, beside = (
        f"Recall p50 at {10 * bench.sizes.rows:,} memories",
        f"at {bench.sizes.rows:,}: {_ms(small)}",
    )
    yield Row(what, _ms(large), beside, "at most twice", large <= 2 * small)


def million(bench: Bench) -> Iterator[Row]:
    small, rows = median(bench.recalls(bench.small)), 100 * bench.sizes.rows
    service = bench.service("huge", rows, bench.million_home)
    huge, size = median(bench.recalls(service)), timing.megabytes(service)
    figures, beside = f"{_ms(huge)}, {size:.0f} MB", f"at {bench.sizes.rows:,}: {_ms(small)}"
    met = huge <= 2 * small and size <= 2_000
    yield Row(f"Recall p50 at {rows:,} memories", figures, beside, "at most twice, within 2 GB", met)


def backfill(bench: Bench) -> Iterator[Row]:
    count, services = bench.sizes.imported, {"small": bench.small, "large": bench.large}
    theirs = len(bench.corpus.turns) / bench.mem0.add_seconds if bench.mem0 else None
    beside = f"mem0's add: {theirs:.0f}" if theirs else "no mem0"
    times = {}
    for name, service in services.items():
        timing.rest(service)
        times[name] = timing.backfill(service, bench.transcript(name), count)
    for stage, what in enumerate(("searchable by keywords", "with vectors and facts")):
        small, large = (times[name][stage] / count for name in services)
        met = 1 / small >= 3 * theirs if theirs else None
        yield Row(f"Backfill, messages a second, {what}", f"{1 / small:.0f}", beside, "at least 3 times", met)
        what = f"A message, {what}, in a store ten times the size"
        yield Row(
            what, _ms(large), f"in the smaller: {_ms(small)}", "at most 1.5 times", large <= 1.5 * small
        )
    chats = map(json.loads, bench.transcript("small").read_text().splitlines())
    texts, encode = [said["content"] for chat in chats for said in chat["messages"]], english_encoder()
    share = timing.timed(lambda: encode(texts)) / times["small"][1]
    beside = f"which embeds {count / (share * times['small'][1]):.0f} a second"
    yield Row("Backfill against the embedder alone", f"{share:.0%}", beside, "or 70%", share >= 0.7)


def during_import(bench: Bench) -> Iterator[Row]:
    at_rest, times, questions = (
        float(np.percentile(bench.recalls(bench.small), 95)),
        [],
        bench.fresh_questions(),
    )
    with timing.importing(bench.small, bench.transcript("during")) as cli:
        while cli.poll() is None or not times:
            times.append(timing.recall(bench.small, next(questions)))
            time.sleep(0.1)
    busy = float(np.percentile(times, 95))
    beside = f"at rest: {_ms(at_rest)}"
    yield Row("Recall p95 during an import", _ms(busy), beside, "at most 3 times", busy <= 3 * at_rest)


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    row.__name__.replace("_", "-"): row
    for row in (
        recall,
        start,
        start_under_load,
        idle,
        turn,
        burst,
        long_message,
        acknowledge,
        scale,
        million,
        backfill,
        during_import,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, metavar="FILE", required=True)
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="real conversations, for `burst`")
    parser.add_argument("--quick", action="store_true", help="smaller stores and fewer samples")
    usual = ROWS.keys() - {"million"}
    parser.add_argument("--only", nargs="+", choices=ROWS, default=usual, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--home", type=Path, help="keep the memory of `million` here for the next run")
    running.add_peers_option(parser)
    options = parser.parse_args()
    verdicts = {True: "met", False: "missed", None: "unknown"}
    with ExitStack() as stack:
        bench = Bench(locomo(options.locomo), QUICK if options.quick else FULL, options.peers_python, stack)
        bench.real, bench.million_home = options.real, options.home
        rows = (row for name, measure in ROWS.items() if name in options.only for row in measure(bench))
        table = ((*row[:-1], verdicts[row.met]) for row in rows)
        running.print_table(["What", "Engram", "Beside", "Target", ""], table)


if __name__ == "__main__":
    main()

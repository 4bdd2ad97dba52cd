"""Whether importing bookmarks scales: `python -m benchmarks.bookmarks`.

Each size goes through `engram ingest` into a fresh service, until the command returns with all embedded.
"""

import argparse
import html
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import made_up
from benchmarks.running import finish_work, print_table, service_in

_MOST_RATIO = 12
_MOST_BYTES = 1.5e9


class Result(NamedTuple):
    seconds: float
    again_seconds: float
    service_bytes: int
    with_prefect_bytes: int


def export(count: int) -> str:
    """A browser's file, in which no two bookmarks have the same text: equal texts are embedded once."""
    lines = ["<!DOCTYPE NETSCAPE-Bookmark-file-1>", "<DL><p>"]
    for number, item in zip(range(count), cycle(made_up.bookmarks(1_000))):
        link = f'HREF="https://example.org/{number}" ADD_DATE="{10**9 + number}" TAGS="t{number % 50}"'
        lines.append(
            f"<DT><A {link}>{html.escape(item['title'])} ({number})</A><DD>{html.escape(item['text'])}"
        )
    return "\n".join([*lines, "</DL>"])


def measure(count: int) -> Result:
    with tempfile.TemporaryDirectory() as folder, service_in(None) as service, ThreadPoolExecutor(1) as pool:
        path = Path(folder, "bookmarks.html")
        path.write_text(export(count), encoding="utf-8")
        service.remember("Loading the embedder is no part of an import.")
        finish_work(service)
        process, seconds, own, both = psutil.Process(service.process.pid), [], 0, 0
        for _ in range(2):
            began, command = time.monotonic(), pool.submit(service.cli, "ingest", path)
            while not command.done():
                sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
                own, both = max(own, sizes[0]), max(both, sum(sizes))
                time.sleep(0.1)
            seconds.append(time.monotonic() - began)
            if command.result().returncode or service.status()["facts"] != count + 1:
                raise SystemExit(f"Not all were stored once: {command.result().stderr} {service.status()}")
        return Result(seconds[0], seconds[1], own, both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=2_000, help="the large size is ten times this")
    small = parser.parse_args().small
    results = {count: measure(count) for count in (small, 10 * small)}
    print_table(
        ["Bookmarks", "Seconds", "Again, unchanged", "Peak memory, MB", "With Prefect's server, MB"],
        (
            [f"{count:,}", f"{r.seconds:.1f}", f"{r.again_seconds:.1f}", *(f"{n / 1e6:.0f}" for n in r[2:])]
            for count, r in results.items()
        ),
    )
    ratio = results[10 * small].seconds / results[small].seconds
    print(f"\nTen times as many took {ratio:.1f} times as long.")
    if ratio > _MOST_RATIO or results[10 * small].service_bytes > _MOST_BYTES:
        raise SystemExit(f"That misses the target: {_MOST_RATIO} times, and {_MOST_BYTES / 1e9} GB.")


if __name__ == "__main__":
    main()

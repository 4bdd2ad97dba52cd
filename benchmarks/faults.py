"""The long form of the fault harness. It fails if anything is lost, doubled or left running.

python -m benchmarks.faults [--events N] [--kills N] [--seed N] [--disk FOLDER]
"""

import argparse
import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import disk_usage

from benchmarks.running import print_table, service_in
from tests.support import faults
from tests.support.scripted_model import ScriptedModel
from tests.support.service import RunningService

_SMALL_DISK = 1 << 30
_EVENTS_IN_AN_OUTAGE = 400


@contextmanager
def filled(service: RunningService) -> Iterator[None]:
    with tempfile.TemporaryFile(dir=service.home.path.parent, buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=2_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--disk", type=Path, help="a mount of at most 1 GiB, to hold the home and be filled")
    asked = parser.parse_args()
    if asked.disk and disk_usage(asked.disk).total > _SMALL_DISK:
        parser.error("--disk is filled to its last byte, so give a mount of at most 1 GiB.")
    with ScriptedModel() as model, tempfile.TemporaryDirectory(dir=asked.disk) as folder:
        faults.vary_wording(model)
        with service_in(Path(folder) / "home", llm=model.settings(daily_token_cap=10**9)) as service:
            print_table(["Fault", "Outcome"], _trials(service, asked))


def _trials(service: RunningService, asked: argparse.Namespace) -> Iterator[tuple[str, object]]:
    events, seed = min(asked.events, _EVENTS_IN_AN_OUTAGE), asked.seed
    yield "SIGKILL", faults.survive_kills(service, asked.events, asked.kills, seed)
    full_disk = filled if asked.disk else faults.file_size_limit
    yield "Full disk", faults.survive_full_disk(service, events, seed + 1, full_disk)
    yield "DuckDB held open", faults.survive_held_analytics(service, events, seed + 2)


if __name__ == "__main__":
    main()

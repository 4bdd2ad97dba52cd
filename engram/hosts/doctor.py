"""Every check of `engram doctor`, from the settings outwards."""

from collections.abc import Iterator
from contextlib import closing

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.client.connection import Connection
from engram.hosts import link
from engram.hosts.checks import LANGUAGE_ADVICE, Check, failed, from_message, passed
from engram.hosts.registry import HOSTS
from engram.model import Status
from engram.settings import Settings, load_settings
from engram.storage import spool

_STATUS_SECONDS = 20


def check_everything(home: Home) -> Iterator[Check]:
    try:
        settings = load_settings(home)
    except EngramError as error:
        yield from_message("Settings", str(error))
        return
    yield passed("Settings", f"Read from {home.config}." if home.config.exists() else "The defaults.")
    yield from _service(home, settings)
    for host in HOSTS.values():
        yield from host.adapter().check(home, settings)


def _service(home: Home, settings: Settings) -> Iterator[Check]:
    if not link.is_running(home):
        backlog = f" Events waiting on disk: {count}." if (count := len(spool.waiting(home))) else ""
        yield failed("Service", f"Engram is not running in {home.path}.{backlog}", "engram start")
        yield from (from_message("Spool", loss, "warning") for loss in spool.losses(home))
        return
    try:
        with closing(Connection(home, timeout=_STATUS_SECONDS)) as connection:
            status = Status(**connection.call("GET", "/v1/status"))
    except EngramError:
        yield failed(
            "Service", f"Engram runs but does not answer. See {home.log}.", "engram stop && engram start"
        )
        return
    yield passed("Service", f"At {home.service()['url']}, with {status.facts:,} facts.")
    advice = [problem for problem in status.problems if problem.startswith(LANGUAGE_ADVICE)]
    yield from _work(status, [problem for problem in status.problems if problem not in advice])
    yield from (from_message("Language", text, "warning") for text in advice)
    yield from _models(home, settings)


def _work(status: Status, problems: list[str]) -> Iterator[Check]:
    if status.ready:
        yield passed("Prefect", "Up, and the runner is taking runs.")
    else:
        # The status lists the runner's problem first.
        yield from_message(
            "Prefect", problems.pop(0) if problems else "It is starting. Ask again in a moment."
        )
    yield from (from_message("Work", problem, "warning") for problem in problems)
    if status.work.failed:
        yield failed(
            "Work", f"{status.work.failed:,} failed for good.", "Remove the cause, then: engram retry"
        )
    elif not problems:
        yield passed("Work", f"{status.work.done:,} done, {status.work.waiting:,} waiting.")


def _models(home: Home, settings: Settings) -> Iterator[Check]:
    try:
        with closing(Connection(home, timeout=2 * settings.llm.timeout_seconds + 60)) as connection:
            yield from (Check(**check) for check in connection.call("POST", "/hosts/probes"))
    except EngramError as error:
        yield from_message("Models", str(error))

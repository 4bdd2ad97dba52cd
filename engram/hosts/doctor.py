"""Every check of `engram doctor`, from the settings outwards."""

from collections.abc import Iterator
from contextlib import closing

from engram.base.errors import EngramError
from engram.base.home import Home, ServiceDown
from engram.base.offline import silence_dependencies
from engram.base.remote import Remote
from engram.client.connection import Connection
from engram.hosts import link
from engram.hosts.checks import LANGUAGE_ADVICE, Check, failed, from_message, passed
from engram.hosts.joining import check_remote
from engram.hosts.registry import HOSTS
from engram.model import Status
from engram.settings import Settings, load_settings
from engram.storage import spool
from engram.storage.damage import NOTICE, notices
from engram.storage.home_lock import is_locked

_STATUS_SECONDS = 20
_CHECK_SECONDS = 600


def check_everything(home: Home) -> Iterator[Check]:
    try:
        settings = load_settings(home)
    except EngramError as error:
        yield from_message("Settings", str(error))
        return
    yield passed("Settings", f"Read from {home.config}." if home.config.exists() else "The defaults.")
    if remote := Remote.of(home):
        yield from check_remote(home, remote)
    else:
        yield from _stores(home)
        yield from _service(home, settings)
    for host in HOSTS.values():
        yield from host.adapter().check(home, settings)


def _stores(home: Home) -> Iterator[Check]:
    try:
        if is_locked(home):  # Only the service can read them while nothing is written.
            with closing(Connection(home, timeout=_CHECK_SECONDS)) as connection:
                connection.call("POST", "/stores/check")
            damage = {}
        elif home.ledger.exists() or home.store.exists():
            silence_dependencies()
            from engram.operations.repair import find_damage

            damage = find_damage(home)
        else:
            return
    except ServiceDown:
        return  # The next check says so.
    except EngramError as error:
        yield from_message("Stores", str(error))
        return
    yield from (failed(store, detail, "engram repair") for store, detail in damage.items())
    if not damage:
        yield passed("Stores", "All can be read.")
    yield from (from_message("Stores", notice, "warning") for notice in notices(home))


def _service(home: Home, settings: Settings) -> Iterator[Check]:
    if not link.is_running(home):
        backlog = f" Events waiting on disk: {count}." if (count := len(spool.waiting(home))) else ""
        yield failed("Service", f"Engram is not running in {home.path}.{backlog}", "engram start")
        yield from (from_message("Spool", loss, "warning") for loss in spool.losses(home))
        return
    try:
        with closing(Connection(home, timeout=_STATUS_SECONDS)) as connection:
            status = connection.ask(Status, "GET", "/v1/status")
    except EngramError:
        yield failed(
            "Service", f"Engram runs but does not answer. See {home.log}.", "engram stop && engram start"
        )
        return
    yield passed("Service", f"At {home.service()['url']}, with {status.facts:,} facts.")
    advice = [problem for problem in status.problems if problem.startswith(LANGUAGE_ADVICE)]
    yield from _work(
        status, [text for text in status.problems if not text.startswith((LANGUAGE_ADVICE, NOTICE))]
    )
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
            yield from connection.ask(list[Check], "POST", "/hosts/probes")
    except EngramError as error:
        yield from_message("Models", str(error))

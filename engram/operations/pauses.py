"""Pausing a hook, which keeps its work waiting.

Prefect holds the switches, so that what is done in its UI counts too. The ledger holds the requests that
Prefect has not had yet, and what was paused when it last answered, which outlasts Prefect's database.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Literal

from engram.base.errors import Damaged
from engram.base.home import Home
from engram.base.hook_names import HOOKS, Hook
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.salvage import LEDGER_DAMAGE, ledger_is_sound

PAUSES_MARK = "pauses"

Entry = Literal["pause", "resume", "paused"]
"""The first two are requests."""


def pause_hook(ledger: Ledger, hook: Hook) -> None:
    """A run that has begun still finishes."""
    _request(ledger, hook, "pause")


def resume_hook(ledger: Ledger, hook: Hook) -> None:
    """Also turns on a trigger or a schedule that was turned off in Prefect."""
    _request(ledger, hook, "resume")


def paused_hooks(ledger: Ledger) -> set[Hook]:
    return _paused(_entries(ledger))


def paused_while_stopped(home: Home) -> set[Hook]:
    """The paused hooks of a stopped home. It takes no lock, so it never blocks a start."""
    if not home.store.exists():
        return set()
    if not ledger_is_sound(home):
        raise Damaged(LEDGER_DAMAGE)
    with closing(sqlite3.connect(home.ledger)) as database:
        saved = database.execute("SELECT value FROM marks WHERE key = ?", [PAUSES_MARK]).fetchone()
    return _paused(json.loads(saved[0]) if saved else {})


def open_requests(ledger: Ledger) -> dict[Hook, Entry]:
    return {hook: entry for hook, entry in _entries(ledger).items() if entry != "paused"}


def record_paused(ledger: Ledger, paused: set[Hook], carried_out: Mapping[Hook, Entry]) -> None:
    """Saves which hooks Prefect reports as paused. Requests newer than those `carried_out` stay."""
    with _changing(ledger) as entries:
        for hook in HOOKS:
            if entries.get(hook, "paused") in ("paused", carried_out.get(hook)):
                entries.pop(hook, None)
                if hook in paused:
                    entries[hook] = "paused"


def _paused(entries: Mapping[Hook, Entry]) -> set[Hook]:
    return {hook for hook, entry in entries.items() if entry != "resume"}


def _request(ledger: Ledger, hook: Hook, entry: Entry) -> None:
    with _changing(ledger) as entries:
        entries[hook] = entry
    ledger.work.changed.set()


def _entries(ledger: Ledger) -> dict[Hook, Entry]:
    return dict(json.loads(ledger.marks.get(PAUSES_MARK) or "{}"))


@contextmanager
def _changing(ledger: Ledger) -> Iterator[dict[Hook, Entry]]:
    with ledger.transaction():
        entries = _entries(ledger)
        before = dict(entries)
        yield entries
        if entries != before:
            ledger.marks.set(PAUSES_MARK, json.dumps(entries))

"""Text that is not stored yet: the ledger's work, waiting or failed, and the spool."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import JsonValue, TypeAdapter, ValidationError

from engram.base.files import write_atomically
from engram.base.home import Home, state_folder
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE, scope_of, task_scope
from engram.forgetting.boundary import Boundary
from engram.forgetting.eraser import Eraser
from engram.model import Session
from engram.runtime.engine import Engine
from engram.runtime.tombstones.scrubber import Scrubber, records_in
from engram.storage.ledger.ledger import Ledger

_JSON = TypeAdapter[JsonValue](JsonValue)


@dataclass(frozen=True)
class PendingWork:
    id: int
    bulk: bool
    payload: JsonValue
    result: JsonValue

    def records(self) -> list[Record]:
        return records_in([self.payload, self.result])

    def is_from(self, record: str) -> bool:
        return f'"record": {json.dumps(record)}' in json.dumps([self.payload, self.result])


def pending_work(ledger: Ledger, boundary: Boundary) -> Iterator[PendingWork]:
    for job in ledger.work.in_scopes(boundary.scopes):
        yield PendingWork(job.id, bool(job.bulk), json.loads(job.payload), json.loads(job.result or "null"))


def scrub_work(ledger: Ledger, work: PendingWork, eraser: Eraser) -> None:
    def exact_matches(text: str) -> str:
        return eraser.text(text) if eraser.holds(text) else text

    def record(before: Record) -> Record | None:
        after = eraser.record(before)
        return after and after.model_copy(update={"context": eraser.text(after.context)})

    # An import holds other people's writing, which merely resembling the text does not make an echo of it.
    scrub = Scrubber(exact_matches if work.bulk else eraser.text, record)
    payload, result = scrub(work.payload), scrub(work.result)
    if (payload, result) != (work.payload, work.result):
        saved = json.dumps(result, ensure_ascii=False) if result else None
        ledger.work.rewrite(work.id, json.dumps(payload, ensure_ascii=False), saved)


def scrub_spool(engine: Engine, boundary: Boundary, eraser: Eraser, *, whole_scope: bool) -> None:
    for path in engine.home.spool.rglob("*.json*"):
        with suppress(FileNotFoundError):  # Delivered meanwhile, so it is in the ledger, which comes next.
            _scrub_event(engine, path, boundary, eraser, whole_scope)
    if OWNER_SCOPE in boundary.scopes:
        _scrub_held_tasks(engine.home, eraser, whole_scope)


def _scrub_held_tasks(home: Home, eraser: Eraser, whole_scope: bool) -> None:
    """Claude Code's hook keeps a subagent's task in a file until that subagent starts. It is the owner's."""
    for path in state_folder(home).glob("*/task-*"):
        with suppress(FileNotFoundError):
            task = path.read_text(encoding="utf-8")
            if (rest := "" if whole_scope else eraser.text(task)) != task:
                write_atomically(path, rest)


def _scrub_event(engine: Engine, path: Path, boundary: Boundary, eraser: Eraser, whole_scope: bool) -> None:
    text = path.read_text(encoding="utf-8", errors="replace")
    try:
        event = json.loads(text)
        session = Session.model_validate(event["session"])
    except (ValueError, KeyError, TypeError, RecursionError):
        # It can never be delivered, and nobody can tell whose it is.
        if eraser.holds(text) or eraser.holds(_unescaped(text)):
            path.unlink()
        return
    user = engine.user(session.user)
    is_child = any(known.is_child for known in engine.ledger.sessions.named(session.id))
    if (task_scope(session.id) if is_child else scope_of(user, session.group)) not in boundary.scopes:
        return
    if whole_scope:
        path.unlink()
        return
    rest = {key: value for key, value in event.items() if key != "session"}
    scrubbed = Scrubber(partial(eraser.text, sender=user), eraser.record)(rest)
    if isinstance(scrubbed, dict) and scrubbed != rest:
        write_atomically(path, json.dumps(event | scrubbed))


def _unescaped(text: str) -> str:
    try:
        return json.dumps(_JSON.validate_json(text), ensure_ascii=False)
    except ValidationError:
        return text

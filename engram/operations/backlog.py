"""Accepts the events that were spooled while the service was down."""

import json
from contextlib import suppress

from pydantic import TypeAdapter

from engram.base.errors import Unavailable
from engram.model import Event
from engram.operations.intake import accept
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error
from engram.storage import spool

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


def take_up_spool(engine: Engine) -> None:
    """Accepts them in order. A file is deleted only once its event is in the ledger, which skips repeats."""
    for path in spool.waiting(engine.home):
        with suppress(FileNotFoundError):  # It was forgotten meanwhile.
            if _try_accept(engine, path.read_bytes()):
                path.unlink()
            else:
                spool.set_aside(engine.home, path)
    if losses := spool.losses(engine.home):
        engine.problems["spool"] = " ".join(losses)
    else:
        engine.problems.pop("spool", None)


def _try_accept(engine: Engine, content: bytes) -> bool:
    """False if the event is at fault. Raises if the ledger is."""
    try:
        # Not `validate_json`, which refuses the half of an emoji that JavaScript leaves in a cut string.
        event = _EVENT.validate_python(json.loads(content))
    except (ValueError, RecursionError):
        return False
    try:
        accept(engine, [event])
    except Exception as error:
        if isinstance(failure := as_work_error(error), Unavailable):
            raise failure from None
        return False
    return True

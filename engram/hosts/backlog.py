"""The service's side of the spool: taking up the events that waited for it."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from engram.engine import Engine
from engram.errors import Unavailable
from engram.hosts import spool
from engram.model import Event
from engram.work.failures import as_work_error
from engram.work.intake import accept

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
_TOPIC = "spool"


def take_up(engine: Engine) -> None:
    """In order. A file goes only once its event is in the ledger, which ignores an id that it has seen."""
    problems = []
    try:
        for path in spool.waiting(engine.home):
            with suppress(FileNotFoundError):  # It was forgotten meanwhile.
                _take(engine, path)
    except (Unavailable, OSError) as error:
        problems.append(f"The spool cannot be taken up. {as_work_error(error)}")
    if problems := [*problems, *spool.losses(engine.home)]:
        engine.problems[_TOPIC] = " ".join(problems)
    else:
        engine.problems.pop(_TOPIC, None)


def _take(engine: Engine, path: Path) -> None:
    content = path.read_bytes()
    try:
        # Not `validate_json`, which refuses the half of an emoji that JavaScript leaves in a cut string.
        accept(engine, [_EVENT.validate_python(json.loads(content))])
    except (ValueError, RecursionError):
        _set_aside(engine, path)
    except Exception as error:
        if isinstance(failure := as_work_error(error), Unavailable):
            raise failure from None
        _set_aside(engine, path)
    else:
        path.unlink()


def _set_aside(engine: Engine, path: Path) -> None:
    """Hosts queue behind a backlog, so one bad event must not stay at its head."""
    folder = spool.rejected_folder(engine.home)
    folder.mkdir(mode=0o700, exist_ok=True)
    path.replace(folder / path.name)

"""Events that wait on disk while the service is down. Hooks use this module, so it imports nothing heavy.

Each event is one file, `<microseconds since 1970>-<bytes>-<random>.json`, so that a listing alone gives the
order, the age and the size of the backlog. A full spool adds one byte to the file `dropped` for each event
that it refuses. The OpenClaw plugin's spool.js writes the same way.
"""

import json
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engram.base.files import write_atomically
from engram.base.home import Home
from engram.text.redact import REDACTED, redact

MAX_FILES = 10_000
MAX_BYTES = 64 * 1024 * 1024
_NAME = re.compile(r"\d{16}-(\d+)-\w+\.json")
_TEXT_FIELDS = ("task", "result", "input", "output", "text", "title")


def waiting(home: Home) -> list[Path]:
    """The oldest first."""
    return sorted(path for path in home.spool.glob("*.json") if not path.name.startswith("."))


def rejected_folder(home: Home) -> Path:
    return home.spool / "rejected"


def set_aside(home: Home, path: Path) -> None:
    """Hosts queue behind a backlog, so one bad event must not stay at its head."""
    rejected_folder(home).mkdir(mode=0o700, exist_ok=True)
    path.replace(rejected_folder(home) / path.name)


def dropped_file(home: Home) -> Path:
    return home.spool / "dropped"


def losses(home: Home) -> list[str]:
    """What never reached the service, each with its next step."""
    found = []
    if rejected := len(list(rejected_folder(home).glob("*.json"))):
        found.append(
            f"Spooled events that were refused: {rejected}. "
            f"Delete them from {rejected_folder(home)}, or correct them and move them up a folder."
        )
    with suppress(FileNotFoundError):
        found.append(
            f"Events that were lost because the spool was full: {dropped_file(home).stat().st_size}. "
            f"Delete {dropped_file(home)} to dismiss this."
        )
    return found


def spool_event(home: Home, event: Mapping[str, Any]) -> bool:
    """False when the spool is full, in which case the loss is counted. Give the event its `at` first."""
    home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.spool.mkdir(mode=0o700, exist_ok=True)
    sizes = [int(match[1]) for name in os.listdir(home.spool) if (match := _NAME.fullmatch(name))]
    if len(sizes) >= MAX_FILES or sum(sizes) >= MAX_BYTES:
        dropped_file(home).touch(mode=0o600)
        with dropped_file(home).open("a") as counter:
            counter.write(".")
        return False
    text = json.dumps(_redacted_event(event))
    write_atomically(home.spool / f"{time.time_ns() // 1000}-{len(text)}-{os.urandom(4).hex()}.json", text)
    return True


def _redacted_event(event: Mapping[str, Any]) -> dict[str, Any]:
    """Ids are left alone: changing one would move the event to another scope."""
    clean = {key: _redacted(value) if key in _TEXT_FIELDS else value for key, value in event.items()}
    if "messages" in event:
        clean["messages"] = [
            {**message, "content": _redacted(message["content"])} for message in event["messages"]
        ]
    return clean


def _redacted(value: object, key: str = "") -> object:
    if isinstance(value, dict):
        return {name: _redacted(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if not isinstance(value, str):
        return value
    # In {"password": "hunter2"} only the key gives the secret away.
    opening = f'{json.dumps(key)}: "'
    is_secret = redact(f"{json.dumps(key)}: {json.dumps(value[:200])}").startswith(opening + REDACTED)
    return REDACTED if is_secret else redact(value)

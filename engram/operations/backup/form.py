"""The form of an export, which docs/export.md describes. The command imports this, so it is light."""

import json
from collections import Counter
from typing import Self

from pydantic import JsonValue

from engram.model.fields import Input, Output

FORMAT = "engram-export"
VERSION = 2
HEADER_BYTES = 4_096
CONTENTS_HEADER = "Engram-Contents"
LEDGER_TABLES = {
    "session": "sessions",
    "period": "periods",
    "told": "told",
    "conflict": "conflicts",
    "change": "changes",
    "tombstone": "tombstones",
    "seen": "seen",
    "mark": "marks",
    "counter": "counters",
    "work": "work",
}
"""By the kind of line that holds their rows. A change to their columns is a change of the form."""


class ImportRequest(Input):
    path: str


class Contents(Output):
    facts: int
    episodes: int
    pending: int
    """Work and events that were not done yet."""

    @classmethod
    def of(cls, counts: Counter[str]) -> Self:
        return cls(facts=counts["fact"], episodes=counts["episode"], pending=counts["work"] + counts["event"])


def line(kind: str, data: JsonValue) -> bytes:
    # A lone surrogate in a spooled event becomes the same escape that JSON has for it.
    text = json.dumps({"kind": kind, "data": data}, ensure_ascii=False)
    for separator in "\x85\u2028\u2029":  # Some readers take these for the end of a line.
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text.encode(errors="backslashreplace") + b"\n"


def header_version(first_line: bytes) -> int | None:
    """None if it is not the first line of an export."""
    try:
        header = json.loads(first_line)
        is_ours = (header["kind"], header["data"]["format"]) == ("header", FORMAT)
        return version if is_ours and type(version := header["data"]["version"]) is int else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None

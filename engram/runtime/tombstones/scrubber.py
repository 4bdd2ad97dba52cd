"""Taking text out of JSON of any shape: the payloads of work, saved results and spooled events."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import JsonValue

from engram.domain.record import Record, typed
from engram.domain.text_fields import LABEL_KEYS

_OPAQUE_ID = re.compile(r"[0-9a-f]{24}")
_RECORD_KEYS = {name for name, field in Record.model_fields.items() if field.is_required()}
_SUBSTANCE = ("text", "content", "url")


@dataclass(frozen=True)
class Scrubber:
    text: Callable[[str], str]
    record: Callable[[Record], Record | None]

    def __call__(self, value: JsonValue) -> JsonValue:
        """A copy without the forgotten text. List items left without content are dropped."""
        if isinstance(value, str):
            return value if _OPAQUE_ID.fullmatch(value) else self.text(value)
        if isinstance(value, list):
            pairs = ((item, self(item)) for item in value)
            return [after for before, after in pairs if not _is_emptied(before, after)]
        if not isinstance(value, dict):
            return value
        if value.keys() >= _RECORD_KEYS:
            before = typed(Record.model_validate(value))
            if (after := self.record(before)) is None:
                return None
            return value if after == before else after.model_dump(mode="json", exclude_none=True)
        return {key: self._field(key, item) for key, item in value.items()}

    def _field(self, key: str, value: JsonValue) -> JsonValue:
        if key in ("input", "output"):
            return self._every_string(value)
        return value if _is_label(key, value) else self(value)

    def _every_string(self, value: JsonValue) -> JsonValue:
        """Scrubs all keys and values, since in a tool's data no key marks a safe label."""
        if isinstance(value, dict):
            return {self.text(key): self._every_string(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._every_string(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def records_in(value: JsonValue) -> list[Record]:
    found: list[Record] = []

    def collect(record: Record) -> Record:
        found.append(record)
        return record

    Scrubber(str, collect)(value)
    return found


def _is_label(key: str, value: JsonValue) -> bool:
    return key in LABEL_KEYS and (key in ("marks", "handoffs") or not isinstance(value, dict | list))


def _is_emptied(before: JsonValue, after: JsonValue) -> bool:
    if isinstance(before, dict) and isinstance(after, dict):
        keys = ("url",) if before.get("url") else _SUBSTANCE
        return any(before.get(key) and not after.get(key) for key in keys)
    return bool(before) and not after

"""One line of `engram doctor`."""

import re
from dataclasses import dataclass
from typing import Literal

Result = Literal["ok", "warning", "failed"]
LANGUAGE_ADVICE = "Many recent messages are not in English"
"""How the entry of status begins that doctor shows as a check of its own."""


@dataclass(frozen=True)
class Check:
    name: str
    result: Result
    detail: str
    fix: str | None = None


def passed(name: str, detail: str) -> Check:
    return Check(name, "ok", detail)


def warning(name: str, detail: str, fix: str) -> Check:
    return Check(name, "warning", detail, fix)


def failed(name: str, detail: str, fix: str) -> Check:
    return Check(name, "failed", detail, fix)


def from_message(name: str, message: str, result: Result = "failed") -> Check:
    """Engram's messages end in the next step."""
    *problem, step = re.split(r"(?<=[.?])\s+(?=[A-Z])", message)
    return Check(name, result, " ".join(problem), step) if problem else Check(name, result, message)

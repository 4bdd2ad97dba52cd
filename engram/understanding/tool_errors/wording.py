"""The text of an `error` fact: a line for the call, one for the error, and later one for what worked."""

import re
from collections.abc import Sequence

from engram.domain.payloads import Failure
from engram.domain.record import Record
from engram.text.escape import one_line
from engram.understanding.tool_errors.jobs import is_empty_lookup
from engram.understanding.tool_errors.signatures import normalised

_WORKED = "\nWhat worked: "
_UNFIXED = re.compile(r"Tool .+? failed(?: on `(?P<call>.*)`)?\.(?:\nError: (?P<message>.*))?")


def failure_text(failure: Failure) -> str:
    call = f" on `{failure.call}`" if failure.call else ""
    message = f"\nError: {failure.message}" if failure.message else ""
    return f"Tool {one_line(failure.tool)} failed{call}.{message}"


def unfixed(fact: Record) -> Failure | None:
    """The failure that a stored fact describes. None if the fact already has a fix."""
    if not (fact.tags and (failure := _UNFIXED.fullmatch(fact.text))):
        return None
    return Failure(
        id=fact.id, tool=fact.tags[0], project=fact.project, at=fact.said_at, **failure.groupdict("")
    )


def is_failed_lookup(fact: Record) -> bool:
    """Whether the fact only says that a search found nothing. With a fix, it is worth showing."""
    failure = unfixed(fact)
    return bool(failure and is_empty_lookup(failure.tool, failure.call, failure.message))


def with_fix(text: str, failed: str, worked: str, steps: Sequence[str]) -> str:
    """The text with its fix. A new fix replaces an older one, but a plain retry does not."""
    failure, has_fix, _ = text.partition(_WORKED)
    unchanged = normalised(failed) == normalised(worked)
    fix = "the same call" if unchanged else f"`{worked}`"
    if steps:
        return f"{failure}{_WORKED}{fix}, after " + ", then ".join(f"`{step}`" for step in steps)
    if unchanged:
        return text if has_fix else f"{failure}{_WORKED}{fix}, tried again"
    return f"{failure}{_WORKED}{fix}"

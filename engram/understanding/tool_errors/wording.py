"""The text of an `error` fact: a line for the call, one for the error, and later one for what worked."""

import re
from collections.abc import Sequence

from engram.domain.payloads import Failure
from engram.domain.record import Record
from engram.text.escape import one_line
from engram.understanding.tool_errors.jobs import is_empty_lookup
from engram.understanding.tool_errors.signatures import steady

_WORKED = "\nWhat worked: "
_UNFIXED = re.compile(r"Tool .+? failed(?: on `(?P<call>.*)`)?\.(?:\nError: (?P<message>.*))?")


def failure_text(failure: Failure) -> str:
    call = f" on `{failure.call}`" if failure.call else ""
    message = f"\nError: {failure.message}" if failure.message else ""
    return f"Tool {one_line(failure.tool)} failed{call}.{message}"


def unfixed(fact: Record) -> Failure | None:
    """The failure that a stored fact tells of, unless it also tells what worked."""
    if not (fact.tags and (told := _UNFIXED.fullmatch(fact.text))):
        return None
    return Failure(id=fact.id, tool=fact.tags[0], project=fact.project, at=fact.said_at, **told.groupdict(""))


def tells_of_empty_lookup(fact: Record) -> bool:
    """One that also tells where the thing was found is worth knowing."""
    failure = unfixed(fact)
    return bool(failure and is_empty_lookup(failure.tool, failure.call, failure.message))


def with_fix(text: str, failed: str, worked: str, steps: Sequence[str]) -> str:
    """A new fix replaces an older one, but a retry that merely happened to work does not."""
    told, has_fix, _ = text.partition(_WORKED)
    unchanged = steady(failed) == steady(worked)
    fix = "the same call" if unchanged else f"`{worked}`"
    if steps:
        return f"{told}{_WORKED}{fix}, after " + ", then ".join(f"`{step}`" for step in steps)
    if unchanged:
        return text if has_fix else f"{told}{_WORKED}{fix}, tried again"
    return f"{told}{_WORKED}{fix}"

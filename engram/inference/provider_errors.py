"""Reads the provider's own HTTP status and headers out of LiteLLM's exceptions."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime

from engram.base import clock

_LONGEST_WAIT = 86_400.0


def http_status(error: BaseException) -> int:
    """LiteLLM rewrites statuses, such as 413 to 429. Its own counts only where it refines a 400 or a 500."""
    mapped = getattr(error, "status_code", None)
    mapped = mapped if isinstance(mapped, int) else 500
    original = getattr(error, "litellm_provider_origin_status", None)
    if not isinstance(original, int) or original < 400 or (original in (400, 500) and mapped != 500):
        return mapped
    return original


def causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def retry_after(error: BaseException) -> float | None:
    """The seconds that the provider's `Retry-After` header asks for."""
    for cause in causes(error):
        for holder in (cause, getattr(cause, "response", None)):
            if value := (getattr(holder, "headers", None) or {}).get("retry-after"):
                return _seconds(str(value))
    return None


def _seconds(header: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return min(float(header), _LONGEST_WAIT)
    with suppress(ValueError, TypeError):
        wait = parsedate_to_datetime(header) - clock.now()
        return min(max(wait.total_seconds(), 0.0), _LONGEST_WAIT)
    return None

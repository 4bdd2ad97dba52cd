"""Maps LiteLLM's exceptions to ours. Theirs quote prompts and keys, so none is copied or chained."""

import re
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from engram.base import clock
from engram.base.errors import Unavailable, WorkError
from engram.inference.llm.parse import bad_reply

_LONGEST_WAIT = 86_400.0
_OPTION = re.compile(r"(?i)response.?format|schema|json.?mode|structured.output|max_(?:\w+_)?tokens")
_TOO_LONG = re.compile(r"(?i)context[ _](?:length|window|size)|prompt is too long")
_NO_KEY = re.compile(r"(?i)missing credentials|api_key client option|missing.{0,30}api.?key")
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|check your plan and billing|credit balance")
_NEVER_SENT = {"ConnectError", "ConnectTimeout", "ConnectionRefusedError", "gaierror"}
_OVERLOADED = (503, 529)

_PERSISTENT = {
    "provider": "LiteLLM does not know the provider of {model}. "
    "Set `llm.model` to `provider/name`, or to `openai/name` for a compatible server.",
    "package": "LiteLLM needs another package for {model}. Install the one that its provider's page names.",
    "auth": "The key for {model} is missing or was not accepted. "
    "Set `llm.api_key`, or the provider's environment variable.",
    "credit": "The account for {model} has no credit left. Add some, or set another `llm.model`.",
    "forbidden": "The key may not use {model} (HTTP 403). Check its permissions, or set another `llm.model`.",
    "not_found": "The provider does not know {model} (HTTP 404). Check `llm.model` and `llm.api_base`.",
    "rejected": "The request to {model} was rejected (HTTP {status}). Check `llm.model` and `llm.api_base`.",
}
_TRANSIENT = {
    "timeout": "{model} did not answer in time. If it is a slow one, raise `llm.timeout_seconds`.",
    "connection": "{model} could not be reached. Check that its server runs, and `llm.api_base`.",
    "rate_limit": "{model} is limiting requests (HTTP 429). Wait: the work goes on by itself.",
    "server": "The server of {model} failed (HTTP {status}). If that lasts, check it and `llm.api_base`.",
}


@dataclass(frozen=True)
class Failure:
    error: WorkError
    may_be_billed: bool
    blames_option: bool = False
    """The provider objected to the reply's format or length limit, so a request without them may work."""


def explain(error: Exception, model: str) -> Failure:
    chain = _causes(error)
    kinds = {kind.__name__ for cause in chain for kind in type(cause).__mro__}
    status = getattr(error, "status_code", None)
    status = status if isinstance(status, int) else 500
    said = str(error)
    blames_option = status in (400, 422, 500, 501) and bool(_OPTION.search(said))
    if "ContextWindowExceededError" in kinds or status == 413 or (status == 400 and _TOO_LONG.search(said)):
        # The limit on the reply counts towards the window on some servers.
        return Failure(bad_reply("too_long"), False, blames_option or "in the completion" in said)
    if "ContentPolicyViolationError" in kinds:
        return Failure(bad_reply("filtered"), True)
    cause = _local_cause(kinds, said) or _http_cause(status, said)
    message = (_PERSISTENT | _TRANSIENT)[cause].format(model=f"`{model}`", status=status)
    reached = cause in ("timeout", "connection", "server") and not kinds & _NEVER_SENT
    return Failure(
        Unavailable(f"model_{cause}", message, cause in _PERSISTENT, _retry_after(chain)),
        reached and status not in _OVERLOADED,
        blames_option,
    )


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _local_cause(kinds: set[str], said: str) -> str | None:
    if kinds & _NEVER_SENT:
        return "connection"
    if kinds & {"Timeout", "TimeoutError", "TimeoutException"}:
        return "timeout"
    if "TransportError" in kinds:
        return "connection"
    if "LiteLLMUnknownProvider" in kinds or "LLM Provider NOT provided" in said:
        return "provider"
    if "ImportError" in kinds:
        return "package"
    return "auth" if _NO_KEY.search(said) else None


def _http_cause(status: int, said: str) -> str:
    if status in (400, 429) and _NO_CREDIT.search(said) and "retry" not in said.lower():
        return "credit"
    named = {
        401: "auth",
        402: "credit",
        403: "forbidden",
        404: "not_found",
        408: "timeout",
        429: "rate_limit",
    }
    return named.get(status, "rejected" if 400 <= status < 500 and status != 409 else "server")


def _retry_after(chain: list[BaseException]) -> float | None:
    for cause in chain:
        for holder in (cause, getattr(cause, "response", None)):
            if value := (getattr(holder, "headers", None) or {}).get("retry-after"):
                return _seconds(str(value))
    return None


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return min(float(retry_after), _LONGEST_WAIT)
    with suppress(ValueError, TypeError):
        wait = parsedate_to_datetime(retry_after) - clock.now()
        return min(max(wait.total_seconds(), 0.0), _LONGEST_WAIT)
    return None

"""Maps LiteLLM's exceptions to ours. Theirs quote prompts and keys, so none is copied or chained."""

import re
from dataclasses import dataclass

from engram.base.errors import Unavailable, WorkError
from engram.inference.llm.parse import bad_reply
from engram.inference.provider_errors import causes, http_status, retry_after

_FORMAT_OPTIONS = frozenset({"response_format", "max_tokens"})
_FORMAT = re.compile(r"(?i)response.?format|schema|json.?mode|structured.output|max_(?:\w+_)?tokens")
_REASONING = re.compile(r"(?i)reasoning|\bthink")
_TOO_LONG = re.compile(r"(?i)context[ _](?:length|window|size)|prompt is too long")
_NO_KEY = re.compile(r"(?i)missing credentials|api_key client option|missing.{0,30}api.?key")
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|check your plan and billing|credit balance")
_NEVER_SENT = {"ConnectError", "ConnectTimeout", "ConnectionRefusedError", "gaierror"}
_OVERLOADED = (503, 529)

_PERSISTENT = {
    "provider": "LiteLLM does not know the provider of {model}. "
    "Set `{section}.model` to `provider/name`, or to `openai/name` for a compatible server.",
    "package": "LiteLLM needs another package for {model}. Install the one that its provider's page names.",
    "auth": "The key for {model} is missing or was not accepted. "
    "Set `{section}.api_key`, or the provider's environment variable.",
    "credit": "The account for {model} has no credit left. Add some, or set another `{section}.model`.",
    "forbidden": "The key may not use {model} (HTTP 403). "
    "Check its permissions, or set another `{section}.model`.",
    "not_found": "The provider does not know {model} (HTTP 404). "
    "Check `{section}.model` and `{section}.api_base`.",
    "rejected": "The request to {model} was rejected (HTTP {status}). "
    "Check `{section}.model` and `{section}.api_base`.",
}
_TRANSIENT = {
    "timeout": "{model} did not answer in time. If it is a slow one, raise `llm.timeout_seconds`.",
    "connection": "{model} could not be reached. Check that its server runs, and `{section}.api_base`.",
    "rate_limit": "{model} is limiting requests (HTTP 429). Wait: the work goes on by itself.",
    "server": "The server of {model} failed (HTTP {status}). "
    "If that lasts, check it and `{section}.api_base`.",
}


@dataclass(frozen=True)
class Failure:
    error: WorkError
    may_be_billed: bool
    blamed_options: frozenset[str] = frozenset()
    """The options that the provider objected to, so that a request without them may work."""


def explain(error: Exception, model: str, section: str) -> Failure:
    kinds = {kind.__name__ for cause in causes(error) for kind in type(cause).__mro__}
    status, said = http_status(error), str(error)
    blamed = _blamed_options(said) if status in (400, 422, 500, 501) else frozenset()
    if "ContextWindowExceededError" in kinds or status == 413 or (status == 400 and _TOO_LONG.search(said)):
        # The limit on the reply counts towards the window on some servers.
        return Failure(
            bad_reply("too_long"), False, _FORMAT_OPTIONS if "in the completion" in said else blamed
        )
    if "ContentPolicyViolationError" in kinds:
        return Failure(bad_reply("filtered"), True)
    cause = _local_cause(kinds, said) or _http_cause(status, said)
    message = (_PERSISTENT | _TRANSIENT)[cause].format(model=f"`{model}`", status=status, section=section)
    reached = cause in ("timeout", "connection", "server") and not kinds & _NEVER_SENT
    return Failure(
        Unavailable(f"model_{cause}", message, cause in _PERSISTENT, retry_after(error)),
        reached and status not in _OVERLOADED,
        blamed,
    )


def _blamed_options(said: str) -> frozenset[str]:
    blamed = _FORMAT_OPTIONS if _FORMAT.search(said) else frozenset()
    return blamed | {"reasoning_effort"} if _REASONING.search(said) else blamed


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

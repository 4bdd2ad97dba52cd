"""Calls a language model with a token cap, a time-out, metering and validation. The ledger retries."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from typing import Any

from pydantic import BaseModel

from engram.base.errors import WorkError
from engram.domain.language_model import LanguageModel, Meter, ModelCall, Reply
from engram.inference.litellm import call_within, load_litellm
from engram.inference.llm.budget import Budget, estimate_tokens
from engram.inference.llm.failures import Failure, explain
from engram.inference.llm.options import context_window, least_reasoning, routed
from engram.inference.llm.parse import bad_reply, parse_reply
from engram.settings import LlmSettings
from engram.text.chunks import clip_middle
from engram.text.redact import redact

MATERIAL_CHARS = 40_000
REPLY_TOKENS = 8_192
"""Stops a model that loops, and leaves a reasoning model room to think."""
_USUAL_REPLY_TOKENS = 500


@dataclass(frozen=True)
class Endpoint:
    model: str
    api_base: str | None = None
    api_key: str | None = field(default=None, repr=False)
    command: Callable[[str, str, float], "Completion | Failure"] | None = field(default=None, compare=False)
    """Takes LiteLLM's place. It is given the instructions, the material and a time-out."""
    section: str = "llm"
    """The settings that an error tells the user to check."""


@dataclass(frozen=True)
class Completion:
    text: str
    problem: str | None
    input_tokens: int
    output_tokens: int
    cost: float | None


class Gateway:
    def __init__(self, settings: LlmSettings, meter: Meter, zone: tzinfo) -> None:
        self.timeout = settings.timeout_seconds
        self.meter = meter
        self.budget = Budget(settings.daily_token_cap, meter, zone)
        self.free_calls = threading.Semaphore(settings.concurrent_calls)
        self.reasoning_effort = settings.reasoning_effort
        self.rejected: dict[Endpoint, frozenset[str]] = {}
        """The options that an endpoint has rejected. It is asked without them."""

    def model(self, endpoint: Endpoint, *, hook: str, bulk: bool = False) -> LanguageModel:
        return _Model(self, endpoint, hook, bulk)


@dataclass(frozen=True)
class _Model:
    gateway: Gateway
    endpoint: Endpoint
    hook: str
    bulk: bool

    @property
    def name(self) -> str:
        return self.endpoint.model

    def ask(self, instructions: str, material: str, reply: type[Reply]) -> Reply:
        messages = [
            {"role": "system", "content": _with_shape(instructions, reply)},
            {"role": "user", "content": clip_middle(redact(material), MATERIAL_CHARS)},
        ]
        effort = (
            None if self.endpoint.command else self.gateway.reasoning_effort or least_reasoning(self.name)
        )
        options = _options(reply, effort)
        rejected = self.gateway.rejected.get(self.endpoint, frozenset())
        while True:
            options = {name: value for name, value in options.items() if name not in rejected}
            result = self._call(messages, reply, options)
            if not isinstance(result, Failure):
                self.gateway.rejected[self.endpoint] = rejected
                return result
            if result.blamed_options.isdisjoint(options):
                raise result.error
            rejected |= result.blamed_options

    def _call(
        self, messages: list[dict[str, str]], reply: type[Reply], options: dict[str, object]
    ) -> Reply | Failure:
        sent = sum(estimate_tokens(message["content"]) for message in messages)
        with self.gateway.free_calls, self.gateway.budget.reserve(sent + _USUAL_REPLY_TOKENS, bulk=self.bulk):
            if command := self.endpoint.command:
                started = time.monotonic()
                answer = command(messages[0]["content"], messages[1]["content"], self.gateway.timeout)
            else:
                load_litellm()  # Before the clock starts: the import takes seconds.
                started = time.monotonic()
                window = context_window(self.name, sent + REPLY_TOKENS)
                request = {"messages": messages, **options, **window}
                answer = _complete(self.endpoint, request, self.gateway.timeout)
            result: Reply | Failure
            if isinstance(answer, Failure):
                result, used, cost = answer, (sent if answer.may_be_billed else 0, 0), None
            else:
                result, cost = _validated(answer, reply), answer.cost
                used = (answer.input_tokens or sent, answer.output_tokens)
            error = result.error.code if isinstance(result, Failure) else None
            seconds = time.monotonic() - started
            self.gateway.meter.record_call(
                ModelCall(self.hook, self.name, self.bulk, *used, cost, seconds, error)
            )
        return result


def _with_shape(instructions: str, reply: type[BaseModel]) -> str:
    """Adds the reply's schema to the prompt, since many providers ignore `response_format`."""
    if all(f'"{name}"' in instructions for name in reply.model_fields):
        return instructions
    schema = json.dumps(reply.model_json_schema(), separators=(",", ":"))
    return f"{instructions}\n\nReply with one JSON object, and nothing else, that fits this schema:\n{schema}"


def _options(reply: type[BaseModel], reasoning_effort: str | None) -> dict[str, object]:
    shape = {"name": reply.__name__, "schema": reply.model_json_schema()}
    options = {"response_format": {"type": "json_schema", "json_schema": shape}, "max_tokens": REPLY_TOKENS}
    return options | ({"reasoning_effort": reasoning_effort} if reasoning_effort else {})


def _complete(endpoint: Endpoint, request: dict[str, object], timeout: float) -> Completion | Failure:
    call = partial(
        load_litellm().completion,
        model=routed(endpoint.model),
        api_base=endpoint.api_base and endpoint.api_base.removesuffix("/api/generate"),
        api_key=endpoint.api_key,
        timeout=timeout,
        num_retries=0,
        max_retries=0,
        drop_params=True,
        **request,
    )
    try:
        return _read(call_within(timeout, call))
    except Exception as error:  # LiteLLM lets its providers' own exceptions through.
        return explain(error, endpoint.model, endpoint.section)


def _read(response: Any) -> Completion:
    text, thoughts, problem = "", "", None
    if response.choices:
        choice = response.choices[0]
        text = choice.message.content or ""
        thoughts = getattr(choice.message, "reasoning_content", None) or ""
        extra = getattr(choice.message, "provider_specific_fields", None) or {}
        problem = {"length": "cut_off", "content_filter": "filtered"}.get(choice.finish_reason)
        if extra.get("refusal") or getattr(choice.message, "refusal", None):
            problem = "refusal"
    usage = getattr(response, "usage", None)
    return Completion(
        text,
        problem,
        getattr(usage, "prompt_tokens", 0),
        getattr(usage, "completion_tokens", 0) or estimate_tokens(thoughts + text),
        response._hidden_params.get("response_cost") or None,  # LiteLLM says 0 where it has no price.
    )


def _validated(completion: Completion, reply: type[Reply]) -> Reply | Failure:
    if completion.problem:
        return Failure(bad_reply(completion.problem), may_be_billed=True)
    try:
        return parse_reply(completion.text, reply)
    except WorkError as error:
        return Failure(error, may_be_billed=True)

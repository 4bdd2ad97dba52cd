"""Memory for every chat completion of a program: `litellm.callbacks = [Memory()]`."""

import asyncio
import logging
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache, wraps
from typing import Any

import litellm
import litellm.utils
from litellm.integrations.custom_logger import CustomLogger

from engram.base import clock
from engram.base.errors import EngramError
from engram.base.home import Home
from engram.base.ids import derive_id, random_id
from engram.client import Client
from engram.hosts.link import deliver
from engram.integrations.chat import Chat, has_context, last_prompt, said, with_context
from engram.model import Context, Session

__all__ = ["Memory"]

_logger = logging.getLogger("engram")
_QUERY_CHARS = 4_000
_REDACTED = "redacted-by-litellm"
"""What a callback is told that the answer was, if message logging is off."""


class Memory(CustomLogger):
    """Adds the context to each call, and reports the turn when it has been answered.

    A call changes the session with `metadata={"engram": {"user": ..., "id": ...}}`, and goes without memory
    with `metadata={"engram": False}`. Whatever goes wrong with the memory is a warning in the log.
    """

    def __init__(
        self,
        user: str | None = None,
        *,
        session: str | None = None,
        agent: str | None = None,
        group: str | None = None,
        project: str | None = None,
        url: str | None = None,
        token: str | None = None,
        timeout: float = 2,
    ) -> None:
        super().__init__()
        self.key = random_id()
        """LiteLLM takes two callbacks of a class for one, unless a public attribute differs."""
        fields = {
            "id": session or f"litellm:{self.key}",
            "user": user,
            "agent": agent,
            "group": group,
            "project": project,
        }
        self._session = {name: value for name, value in fields.items() if value is not None}
        Session(**self._session)
        self._client = Client(url, token, timeout=timeout)
        self._home = None if url or token else Home.find()
        self._unanswered: dict[str, dict[str, Any]] = {}
        _hook_synchronous_calls()

    async def async_pre_call_deployment_hook(
        self, kwargs: dict[str, Any], call_type: Any
    ) -> dict[str, Any] | None:
        if call_type == "acompletion":
            return await asyncio.to_thread(self._prepared, kwargs, kwargs.get("litellm_logging_obj"))
        return None

    async def async_post_call_success_deployment_hook(
        self, request_data: Any, response: Any, call_type: Any
    ) -> None:
        """Within the call, because a program that then exits cancels LiteLLM's logging."""
        await self.async_log_success_event(request_data, response, None, None)

    def log_success_event(self, kwargs: Any, response_obj: Any, start_time: object, end_time: object) -> None:
        with _never_failing("A turn was not remembered"):
            # A call can end in several of these hooks, and the first one reports it.
            if (turn := self._unanswered.pop(kwargs.get("litellm_call_id"), None)) is not None:
                self._report(turn, response_obj)

    async def async_log_success_event(
        self, kwargs: Any, response_obj: Any, start_time: object, end_time: object
    ) -> None:
        if kwargs.get("litellm_call_id") not in self._unanswered:
            return
        try:
            reporting = asyncio.get_running_loop().run_in_executor(
                None, self.log_success_event, kwargs, response_obj, start_time, end_time
            )
        except RuntimeError:  # LiteLLM runs its last callbacks at exit, when no thread can start.
            self.log_success_event(kwargs, response_obj, start_time, end_time)
        else:
            await asyncio.shield(reporting)

    def _prepared(self, kwargs: dict[str, Any], call: Any) -> dict[str, Any]:
        """`call` is LiteLLM's logging object, which lives as long as the call and its stream."""
        with _never_failing("A call goes without memory"):
            # For some providers `aresponses` calls `acompletion`, without the metadata that says who asks.
            if call.call_type not in ("completion", "acompletion"):
                return kwargs
            chat: Chat = kwargs.get("messages") or call.messages
            if (session := self._session_of(kwargs)) is None or not chat:
                return kwargs
            prompt = last_prompt(chat)
            self._unanswered[call.litellm_call_id] = _turn(session, prompt, clock.now())
            weakref.finalize(call, self._unanswered.pop, call.litellm_call_id, None)
            if not has_context(chat):
                query = "\n".join(message["content"] for message in prompt)[-_QUERY_CHARS:]
                return kwargs | _changes(kwargs, self._client.context(session, query or None))
        return kwargs

    def _session_of(self, kwargs: dict[str, Any]) -> dict[str, Any] | None:
        """A program that tells its provider who is asking must not have all its users in one memory."""
        chosen = (kwargs.get("metadata") or {}).get("engram", {})
        if chosen is False:
            return None
        user = kwargs.get("user") or kwargs.get("safety_identifier")
        session = ({"user": user} if user else {}) | self._session | chosen
        return Session(**session).model_dump(exclude_unset=True)

    def _report(self, turn: dict[str, Any], response: Any) -> None:
        answer = said(response.choices[0].message) if response.choices else ""
        if answer and answer != _REDACTED:
            turn["messages"].append(
                {"role": "assistant", "content": answer, "id": derive_id(turn["messages"], response.id)}
            )
        if self._home:
            deliver(self._home, turn)
        else:
            self._client.send(turn)


def _turn(session: dict[str, Any], prompt: list[dict[str, str]], at: datetime) -> dict[str, Any]:
    return {
        "id": f"litellm:{random_id()}",
        "type": "turn",
        "at": at.isoformat(),
        "session": session,
        "messages": prompt,
    }


def _changes(kwargs: dict[str, Any], context: Context) -> dict[str, Any]:
    if "messages" in kwargs:
        return {"messages": with_context(kwargs["messages"], context)}
    # No hook can replace messages that were given by position. LiteLLM's cache does not see this argument,
    # and would give one user's answer to another.
    blocks = [kwargs.get("litellm_system_prompt"), context.stable, context.recalled]
    uncached = {"no-cache": True, "no-store": True}
    return (
        {"litellm_system_prompt": "\n\n".join(filter(None, blocks)), "cache": uncached}
        if any(blocks[1:])
        else {}
    )


@contextmanager
def _never_failing(loss: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Another library's message may quote the conversation.
        _logger.warning("%s. %s", loss, error if isinstance(error, EngramError) else type(error).__name__)


@cache
def _hook_synchronous_calls() -> None:
    """LiteLLM lets a callback change the messages of `acompletion`, but not those of `completion`.

    Each call first passes its arguments through `function_setup`, however it was imported.
    """
    set_up = litellm.utils.function_setup

    @wraps(set_up)
    def set_up_with_memory(call_type: str, *args: Any, **kwargs: Any) -> Any:
        call, kwargs = set_up(call_type, *args, **kwargs)
        if call_type == "completion":
            for callback in litellm.callbacks:
                if isinstance(callback, Memory):
                    kwargs = callback._prepared(kwargs, call)
        return call, kwargs

    litellm.utils.function_setup = set_up_with_memory  # type: ignore[assignment]

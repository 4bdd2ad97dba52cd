"""Messages in the shape of OpenAI's chat completions: what was just said, and where the blocks go."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from engram.base.ids import derive_id
from engram.model import Context
from engram.model.session import text_of

Chat = Sequence[Any]
"""Dictionaries, or LiteLLM's message objects, which have `get` too."""

_BLOCK = "<engram-memory>"


def said(message: Any) -> str:
    return str(text_of(message.get("content")))


def last_prompt(chat: Chat) -> list[dict[str, str]]:
    """The user's latest messages. Each round of tool calls has them again, with the same ids."""
    spoken = [
        (index, message)
        for index, message in enumerate(chat)
        if message.get("role") == "user" and said(message)
    ]
    if not spoken:
        return []
    last = spoken[-1][0]
    start = (
        last + 1 - len(list(takewhile(lambda each: each.get("role") == "user", reversed(chat[: last + 1]))))
    )
    before = [said(message) for message in chat[:start] if message.get("role") == "assistant"]
    return [
        {"role": "user", "content": said(message), "id": derive_id(before, index - start)}
        for index, message in spoken
        if index >= start
    ]


def has_context(chat: Chat) -> bool:
    """As when LiteLLM calls itself for a fallback."""
    ours = (message for message in chat if message.get("role") in ("system", "developer", "user"))
    return any(_BLOCK in said(message) for message in ours)


def with_context(chat: Chat, context: Context) -> list[Any]:
    """A copy, with the stable block after the system prompt and the other after the question."""
    changed = list(chat)
    prompts = [index for index, message in enumerate(chat) if message.get("role") == "user" and said(message)]
    if context.recalled and prompts:
        changed[prompts[-1]] = _extended(chat[prompts[-1]], context.recalled)
    if context.stable and chat[0].get("role") in ("system", "developer"):
        changed[0] = _extended(chat[0], context.stable)
    elif context.stable:
        changed.insert(0, {"role": "system", "content": context.stable})
    return changed


def _extended(message: Any, block: str) -> dict[str, Any]:
    content = message.get("content") or ""
    if isinstance(content, list):
        return {**dict(message), "content": [*content, {"type": "text", "text": block}]}
    return {**dict(message), "content": f"{content}\n\n{block}"}

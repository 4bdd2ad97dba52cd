"""The Python client for asyncio."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from engram.client import Client

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


def _awaitable(
    method: Callable[Concatenate[Client, _Arguments], _Answer],
) -> "Callable[Concatenate[AsyncClient, _Arguments], Coroutine[Any, Any, _Answer]]":
    @wraps(method)
    async def call(self: "AsyncClient", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Answer:
        return await asyncio.to_thread(method, self._client, *args, **kwargs)

    return call


class AsyncClient:
    """`Client`, with each request made in a worker thread. It is bound to no event loop."""

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 120) -> None:
        self._client = Client(url, token, timeout=timeout)

    send = _awaitable(Client.send)
    context = _awaitable(Client.context)
    recall = _awaitable(Client.recall)
    remember = _awaitable(Client.remember)
    facts = _awaitable(Client.facts)
    edit = _awaitable(Client.edit)
    entities = _awaitable(Client.entities)
    entity = _awaitable(Client.entity)
    conflicts = _awaitable(Client.conflicts)
    resolve_conflict = _awaitable(Client.resolve_conflict)
    forget = _awaitable(Client.forget)
    session = _awaitable(Client.session)
    changes = _awaitable(Client.changes)
    status = _awaitable(Client.status)
    close = _awaitable(Client.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

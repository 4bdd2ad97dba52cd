"""How far learning is behind, and giving it a share of the machine when requests would take all of it."""

import asyncio
import time
from collections.abc import Callable, Container
from contextlib import suppress
from typing import ParamSpec, TypeVar

from fastapi.concurrency import run_in_threadpool

from engram.base import clock
from engram.base.hook_names import Hook
from engram.storage.ledger.work import WorkQueue

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_BEHIND_SECONDS = 1.5
_OLD_CAPTURE_SECONDS, _OLD_SECONDS = 15, 120
"""Other hooks may be waiting for a slow model."""
_CROWD = 4
_USUAL_WAIT_SECONDS = 3.0
"""For a turn. It is longer only if `capture` is further behind, which waits for nothing but the machine."""
_LONGEST_REST_SECONDS = 0.1


class Lag:
    def __init__(self) -> None:
        self._due_since: dict[Hook, float] = {}
        self._seconds: dict[Hook, float] = {}
        self._requests = 0
        self._turn = asyncio.Lock()

    def measure(self, work: WorkQueue, held: Container[Hook]) -> None:
        """Time in which a hook was `held`, or the service was stopped, does not count."""
        now = time.monotonic()
        oldest = {hook: at for hook, at in work.oldest_due().items() if hook not in held}
        self._due_since = since = {hook: self._due_since.get(hook, now) for hook in oldest}
        self._seconds = {hook: min(clock.timestamp() - oldest[hook], now - since[hook]) for hook in oldest}

    def problem(self) -> str | None:
        old = {
            hook: seconds
            for hook, seconds in self._seconds.items()
            if seconds > (_OLD_CAPTURE_SECONDS if hook == "capture" else _OLD_SECONDS)
        }
        if not old:
            return None
        return (
            f"Learning is behind: work for {', '.join(old)} has waited {max(old.values()):,.0f} s. Nothing is"
            " lost. If this lasts, send fewer requests, free the machine or choose a faster model."
        )

    async def answer(
        self, work: Callable[Arguments, Answer], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        """While learning is behind, a crowd of requests takes turns, with a rest after each.

        Flows run at a lower priority, and would otherwise get next to nothing beside many busy threads.
        """
        self._requests += 1
        has_turn = False
        try:
            if self._requests >= _CROWD and max(self._seconds.values(), default=0) > _BEHIND_SECONDS:
                with suppress(TimeoutError):
                    async with asyncio.timeout(max(_USUAL_WAIT_SECONDS, self._seconds.get("capture", 0))):
                        has_turn = await self._turn.acquire()
            began = time.monotonic()
            return await run_in_threadpool(work, *args, **kwargs)
        finally:
            self._requests -= 1
            if has_turn:
                rest = min((time.monotonic() - began) / 2, _LONGEST_REST_SECONDS)
                asyncio.get_running_loop().call_later(rest, self._turn.release)

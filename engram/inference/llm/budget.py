"""The daily cap on tokens, which also holds when several threads call at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta, tzinfo

from engram.base import clock
from engram.base.errors import Unavailable
from engram.domain.language_model import Meter


def estimate_tokens(text: str) -> int:
    """A little high for English and about right for Chinese, with no tokenizer to load."""
    return -(-len(text.encode(errors="replace")) * 2 // 7)


def seconds_until_midnight(now: datetime) -> float:
    midnight = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
    # Subtracting the two directly would ignore a change of the clocks in between.
    return midnight.timestamp() - now.timestamp()


class Budget:
    def __init__(self, cap: int, meter: Meter, zone: tzinfo) -> None:
        self._cap = cap
        self._meter = meter
        self._zone = zone
        self._in_flight = 0
        self._call_ended = threading.Condition()

    @contextmanager
    def reserve(self, tokens: int, *, bulk: bool) -> Iterator[None]:
        """Reserves tokens for one call, which must be recorded with the meter before the block ends."""
        with self._call_ended:
            while tokens + self._in_flight > (left := self._left(bulk)):
                if tokens > left:
                    raise self._spent(bulk)
                self._call_ended.wait()  # Whether there is room depends on what the running calls use.
            self._in_flight += tokens
        try:
            yield
        finally:
            with self._call_ended:
                self._in_flight -= tokens
                self._call_ended.notify_all()

    def _left(self, bulk: bool) -> int:
        left = self._cap - self._meter.tokens_today()
        return min(left, self._cap // 2 - self._meter.tokens_today(bulk_only=True)) if bulk else left

    def _spent(self, bulk: bool) -> Unavailable:
        share = ", of which imports may use half," if bulk else ""
        return Unavailable(
            "model_cap",
            f"The daily cap of {self._cap:,} tokens{share} leaves no room for another model call. "
            "Wait until midnight, or raise `llm.daily_token_cap`.",
            retry_after=seconds_until_midnight(clock.now(self._zone)),
        )

"""Learning beside a flood of requests."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from anyio.to_thread import current_default_thread_limiter

from engram.base import clock
from engram.operations.pauses import pause_hook
from tests.support.driver import unique, wait_until


@pytest.fixture
def behind(world):
    """The service of a world whose one turn has waited for 40 seconds."""
    service = world.app.state.service
    service.runner = SimpleNamespace(ready=True, problem=None, switched_off=dict, is_busy=bool)
    world.turn("s", "I keep bees.")
    assert world.status()["problems"] == []
    later = SimpleNamespace(monotonic=lambda: time.monotonic() + 40)
    with patch("engram.service.lag.time", later), patch.object(clock, "timestamp", lambda: time.time() + 40):
        service.measure_lag()
        yield service


def test_a_backlog_that_grows_old_is_a_named_problem(world, behind):
    assert world.status()["problems"][0].startswith("Learning is behind: work for capture has waited 4")
    pause_hook(world.engine.ledger, "capture")
    assert "behind" not in str(world.status()["problems"])


def test_a_crowd_takes_turns_only_while_learning_is_behind(world, behind):
    async def let_in():
        """How many of twelve requests have a thread while none has ended."""
        loop, begun, may_end = asyncio.get_running_loop(), asyncio.Semaphore(0), threading.Event()

        def request():
            loop.call_soon_threadsafe(begun.release)
            assert may_end.wait(60)

        crowd = asyncio.gather(*(behind.lag.answer(request) for _ in range(12)))
        for _ in range(4):
            await begun.acquire()
        threads = current_default_thread_limiter().borrowed_tokens
        may_end.set()
        await crowd
        return threads

    assert asyncio.run(let_in()) == 4
    world.settle()
    behind.measure_lag()
    assert asyncio.run(let_in()) == 12


def test_events_recalls_and_contexts_all_wait_for_their_turn(world):
    lag = world.app.state.service.lag
    with patch.object(lag, "answer", wraps=lag.answer) as answer:
        world.turn("s", "I keep bees.")
        world.recall("bees")
        world.context("s")
    assert answer.call_count == 3


@pytest.mark.slow
def test_work_is_done_while_twenty_clients_keep_asking(service):
    stop, user = threading.Event(), unique("user")

    def client(number):
        session = {"id": f"s{number}", "user": user}
        while not stop.wait(0.2):
            service.turn(session, f"My parcel {unique('p')} is in locker {number}.")
            service.recall("parcel locker", session)
            service.context(session, "Where is my parcel?")

    with ThreadPoolExecutor(20) as pool:
        clients = [pool.submit(client, number) for number in range(20)]
        try:
            wait_until(lambda: service.facts(user=user), 240, service.status)
        finally:
            stop.set()
    assert [each.result() for each in clients] == [None] * 20
    service.settle()

import asyncio
import inspect

import pytest

from engram import AsyncClient, Client, EngramError
from tests.support.listening import listening


def test_it_has_every_method_of_the_client():
    for name in (name for name in vars(Client) if not name.startswith("_")):
        assert inspect.iscoroutinefunction(getattr(AsyncClient, name, None)), f"add {name} to AsyncClient"
        assert inspect.signature(getattr(AsyncClient, name)) == inspect.signature(getattr(Client, name))


def test_a_request_leaves_the_event_loop_free(world, monkeypatch):
    monkeypatch.setenv("ENGRAM_HOME", str(world.home.path))

    async def use():
        async with AsyncClient() as engram:
            with world.engine.writing:
                storing = asyncio.create_task(engram.remember("I keep bees on the roof."))
                await asyncio.sleep(0)
                assert (await engram.facts()).results == []
            stored = await storing
            assert [found.id for found in await engram.recall("bees")] == [stored.id]
            with pytest.raises(EngramError, match="no such conflict"):
                await engram.resolve_conflict("unknown", "new")

    with listening(world):
        asyncio.run(use())

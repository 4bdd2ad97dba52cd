"""`engram mcp` and /mcp, through the official SDK's client."""

import asyncio
import re
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from engram.hosts.tools import TOOLS
from engram.storage.tokens import Tokens
from tests.support.listening import listening


def test_a_client_uses_the_tools_as_the_user_it_was_started_for(world, tmp_path):
    world.remember("The owner keeps bees")
    (tmp_path / "harbor" / ".git").mkdir(parents=True)
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "engram", "mcp", "--user", "ana"],
        env={"ENGRAM_HOME": str(world.home.path)},
        cwd=tmp_path / "harbor",
    )

    async def use():
        async with Client(server) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            assert "engram start" in await call("memory_recall", fails=True, query="bees")
            with listening(world):
                await call("memory_store_fact", text="Ana keeps wasps, not bees")
                assert [(f["origin"], f["project"]) for f in world.facts(user="ana")] == [("agent", "harbor")]
                found = await call("memory_recall", query="Who keeps bees?")
                assert ("wasps" in found, "owner" in found) == (True, False)
                assert "wasps" in await call("memory_get_context", query="wasps")
                await call("memory_recall", fails=True, query="bees", user="owner")
                await call("memory_resolve_conflict", fails=True, id="unknown", keep="new")
                await call("../../v1/forget", fails=True, all=True)
                await call("memory_forget", ids=re.findall(r"\[fact (\w+)", found))
                assert world.facts(user="ana") == []

    asyncio.run(use())


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_over_http_the_token_says_whose_memory_it_is(world, mode):
    world.remember("The owner keeps bees")

    async def use(secret, *calls):
        url = f"{world.home.service()['url']}/mcp?project=harbor"
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {secret}"}, trust_env=False, timeout=120
            ) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [(await client.call_tool(*call)).content[0].text for call in calls]

    calls = (
        ("memory_store_fact", {"text": "Ana keeps wasps"}),
        ("memory_recall", {"query": "Who keeps bees or wasps?"}),
    )
    with listening(world):
        names, (refused, _) = asyncio.run(use(Tokens(world.home).create("ana", read_only=True)[1], *calls))
        assert names == ["memory_recall", "memory_get_context"] and "no such tool" in refused
        assert world.facts(user="ana") == []
        names, (_, found) = asyncio.run(use(Tokens(world.home).create("ana")[1], *calls))
    assert (names, "wasps" in found, "owner" in found) == (list(TOOLS), True, False)
    assert [(fact["origin"], fact["project"]) for fact in world.facts(user="ana")] == [("agent", "harbor")]
    assert world.http.post("/mcp", json={}, headers={"Authorization": ""}).status_code == 401
    assert world.http.get("/mcp").status_code == 405, "which tells a client that there is no stream to open"

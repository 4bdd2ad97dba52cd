"""`engram mcp`, through the official SDK's client."""

import asyncio
import re
import sys

from mcp import Client, StdioServerParameters

from engram.hosts.tools import TOOLS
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

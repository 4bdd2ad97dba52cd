"""`engram mcp`: the agent's tools over standard input and output. The service runs them."""

import asyncio
import json
from importlib.metadata import version
from pathlib import Path

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.hosts.link import post
from engram.model import Session

_INSTRUCTIONS = (
    "Long-term memory of this user, shared with their other agents. If your prompt has no <engram-memory> "
    "block, call memory_get_context at the start of a conversation, and keep what will matter later with "
    "memory_store_fact."
)
_READING = ("memory_recall", "memory_get_context")
_CALL_SECONDS = 120


def serve(home: Home, session: Session) -> None:
    tools = _tools()

    async def list_tools(_: ServerRequestContext, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(_: ServerRequestContext, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in tools:
            return _result(f"There is no such tool. Use one of {', '.join(tools)}.", ok=False)
        route = f"/hosts/tools/{call.name}"
        body = {"session": session.model_dump(), "arguments": call.arguments or {}}
        try:
            answer = await asyncio.to_thread(post, home, route, body, _CALL_SECONDS)
        except EngramError as error:
            return _result(str(error), ok=False)
        return _result(answer["text"], ok=answer["ok"])

    server = Server(
        "engram",
        version=version("engram-flows"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def _tools() -> dict[str, types.Tool]:
    return {
        tool["name"]: types.Tool(
            name=tool["name"],
            title=tool["title"],
            description=tool["description"],
            input_schema=tool["parameters"],
            annotations=types.ToolAnnotations(
                read_only_hint=tool["name"] in _READING,
                destructive_hint=tool["name"] == "memory_forget",
                open_world_hint=False,
            ),
        )
        for tool in json.loads(Path(__file__).with_name("tools.json").read_text(encoding="utf-8"))
    }


def _result(text: str, *, ok: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=not ok)

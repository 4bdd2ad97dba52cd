"""The agent's tools over MCP: `engram mcp`, and the service's own endpoint. The service runs them."""

import asyncio
import json
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.base.remote import Remote
from engram.hosts.link import post
from engram.model import Session

_INSTRUCTIONS = (
    "Long-term memory of this user, shared with their other agents. If your prompt has no <engram-memory> "
    "block, call memory_get_context at the start of a conversation, and keep what will matter later with "
    "memory_store_fact."
)
_READING = ("memory_recall", "memory_get_context")
_CALL_SECONDS = 120

RunTool = Callable[[str, dict[str, Any]], tuple[str, bool]]
"""From a tool's name and arguments to the text for the model, and whether the call worked."""


def serve(home: Home, session: Session) -> None:
    """Over standard input and output."""
    remote = Remote.of(home)
    relay = _relay_to_remote if remote else _relay
    server = _server(partial(relay, home, session), read_only=bool(remote and remote.read_only))

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def http_transport(run_tool: RunTool, *, read_only: bool) -> StreamableHTTPSessionManager:
    """For one request, whose token, `Host` and `Origin` the service has checked."""
    server = _server(run_tool, read_only=read_only)
    return StreamableHTTPSessionManager(server, json_response=True, stateless=True)


def _relay(home: Home, session: Session, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    body = {"session": session.model_dump(), "arguments": arguments}
    answer = post(home, f"/hosts/tools/{name}", body, _CALL_SECONDS)
    return answer["text"], answer["ok"]


def _relay_to_remote(home: Home, session: Session, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """A scoped token reaches the tools only through the service's own MCP endpoint."""
    query = urlencode(session.model_dump(exclude={"id"}, exclude_unset=True, exclude_none=True))
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    answer = post(home, f"/mcp?{query}", call, _CALL_SECONDS)
    match answer:
        case {"error": {"message": str(message)}}:
            return message, False
        case {"result": {"content": [{"text": str(text)}, *_]}}:
            return text, not answer["result"].get("isError")
    raise EngramError("What answers at the joined address is not Engram. Run `engram doctor`.")


def _server(run_tool: RunTool, *, read_only: bool) -> Server:
    tools = {name: tool for name, tool in _tools().items() if name in _READING or not read_only}

    async def list_tools(_: ServerRequestContext, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(_: ServerRequestContext, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in tools:
            return _result(f"There is no such tool. Use one of {', '.join(tools)}.", ok=False)
        try:
            text, ok = await asyncio.to_thread(run_tool, call.name, call.arguments or {})
        except EngramError as error:
            return _result(str(error), ok=False)
        return _result(text, ok=ok)

    return Server(
        "engram",
        version=version("engram-flows"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@cache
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

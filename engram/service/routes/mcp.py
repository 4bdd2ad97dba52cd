"""MCP over Streamable HTTP. It keeps no sessions, so the token is checked for each call."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from engram.base.errors import EngramError
from engram.base.ids import random_id
from engram.hosts.tools import run_tool
from engram.model import Session
from engram.model.fields import Name
from engram.model.requests import ScopeQuery
from engram.model.session import MAIN_AGENT
from engram.runtime.engine import Engine
from engram.runtime.failures import as_work_error
from engram.service.access import ToRead
from engram.service.routes.tools import ToolCall

router = APIRouter(include_in_schema=False)


class McpQuery(ScopeQuery):
    agent: Name = MAIN_AGENT
    project: Name | None = None


@router.post("/mcp")
async def serve_mcp(access: ToRead, query: Annotated[McpQuery, Query()]) -> Response:
    session = Session(id=f"mcp:{random_id()}", **query.model_dump(exclude_unset=True))
    engine, call = access.check(ToolCall(session=session))
    return _Exchange(engine, call.session, read_only=access.is_read_only)


class _Exchange(Response):
    """Leaves the request's body, and the answer, to the SDK."""

    def __init__(self, engine: Engine, session: Session, *, read_only: bool) -> None:
        super().__init__()
        self._engine, self._session, self._read_only = engine, session, read_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        transport = await run_in_threadpool(self._transport)
        async with transport.run():
            await transport.handle_request(scope, receive, send)

    def _transport(self) -> Any:
        # The SDK takes a second to import, and most services never need it.
        from engram.hosts.mcp import http_transport

        return http_transport(self._run, read_only=self._read_only)

    def _run(self, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        try:
            answer = run_tool(self._engine, name, self._session, arguments)
        except Exception as error:  # The SDK would log its message, which may hold the user's text.
            raise EngramError(str(as_work_error(error))) from None
        return answer.text, answer.ok

"""The agent's tools, as our own adapters call them."""

from fastapi import APIRouter
from pydantic import Field, JsonValue

from engram.hosts.tools import ToolAnswer, run_tool
from engram.model import Session
from engram.model.fields import Input
from engram.service.status import TheEngine

router = APIRouter(prefix="/hosts", include_in_schema=False)


class ToolCall(Input):
    session: Session
    arguments: dict[str, JsonValue] = Field(default_factory=dict)


@router.post("/tools/{name}")
def call_tool(engine: TheEngine, name: str, call: ToolCall) -> ToolAnswer:
    return run_tool(engine, name, call.session, call.arguments)

"""Options and output that commands share. Stored text reaches a terminal only through `say`."""

import json
import sys
from collections.abc import Sequence
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python

from engram.base.errors import BadInput
from engram.model import Memory
from engram.text.chunks import clip
from engram.text.escape import one_line, printable

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
User = Annotated[str | None, typer.Option(help="Whose memory. Default: the owner's.")]
Group = Annotated[str | None, typer.Option(help="A group's memory instead.")]
Agent = Annotated[str | None, typer.Option(help="As this agent. Default: main.")]
Project = Annotated[str | None, typer.Option(help="Within this project.")]
ExpiresOn = Annotated[str | None, typer.Option(help="The last day on which it holds, as YYYY-MM-DD.")]

TEXT_CHARS = 600


def session_of(
    user: str | None, group: str | None, agent: str | None = None, project: str | None = None, id: str = "api"
) -> dict[str, str]:
    fields = {"id": id, "user": user, "group": group, "agent": agent, "project": project}
    return {name: value for name, value in fields.items() if value is not None}


def pass_options_on(context: typer.Context) -> None:
    """Options before a subcommand mean what they would after it."""
    context.default_map = {str(context.invoked_subcommand): context.params}


def say(text: str) -> None:
    typer.echo(printable(text))


def confirm(question: str, if_declined: str) -> None:
    """Asks on standard error, and raises unless the answer is yes."""
    typer.echo(f"{question} [y/N] ", nl=False, err=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise BadInput(f"{if_declined} Answer y, or add --yes.")


def say_json(value: object) -> None:
    typer.echo(
        json.dumps(to_jsonable_python(value, fallback=str, inf_nan_mode="null", bytes_mode="hex"), indent=2)
    )


def say_memory(memory: Memory, as_json: bool) -> None:
    if as_json:
        say_json(memory)
    else:
        say_memories([memory], "")


def say_memories(memories: Sequence[Memory], if_none: str) -> None:
    for memory in memories:
        details = [
            memory.type or f"said by {memory.speaker or 'the assistant'}",
            f"project {memory.project}" if memory.project else None,
            "from a subagent" if memory.type and memory.speaker == "subagent" else None,
            None if memory.status == "active" else memory.status,
            "pinned" if memory.pinned else None,
            f"until {memory.expires_on}" if memory.expires_on else None,
            f"{memory.count} times" if (memory.count or 1) > 1 else None,
            str(memory.said_at.astimezone().date()),
            memory.source.url,
            memory.id,
        ]
        say(f"{clip(one_line(memory.text), TEXT_CHARS)}\n    {one_line(' · '.join(filter(None, details)))}")
    if not memories:
        say(if_none)

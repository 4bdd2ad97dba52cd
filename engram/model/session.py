"""Who is talking, and what they said."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, model_validator

from engram.model.fields import Input, Name, Role, Text, Time

OWNER = "owner"
MAIN_AGENT = "main"
_TEXT_PARTS = ("text", "input_text", "output_text")
_BESIDE_CONTENT = ("tool_calls", "function_call", "refusal", "annotations", "audio", "reasoning_content")
"""What an SDK's message holds that nobody said."""


class Session(Input):
    id: Name
    user: Name = OWNER
    """In a group, whoever is speaking."""
    agent: Name = MAIN_AGENT
    group: Name | None = None
    project: Name | None = None
    parent: Name | None = None
    """For a subagent, the id of the session that spawned it."""
    channel: Name | None = None


def text_of(content: object) -> object:
    """Of a list of parts only the text: no image, no reasoning, and no tool's result."""
    if not isinstance(content, list):
        return "" if content is None else content
    texts = []
    for part in content:
        fields = dict(part) if isinstance(part, BaseModel) else part
        if not isinstance(fields, Mapping):
            texts.append(part)
        elif fields.get("type") in _TEXT_PARTS:
            texts.append(fields.get("text"))
    if not all(isinstance(text, str) for text in texts):
        raise ValueError('each part must be an object such as {"type": "text", "text": "Hello."}')
    return "\n".join(filter(None, texts))


class Message(Input):
    role: Role
    content: Annotated[
        Text, BeforeValidator(text_of, json_schema_input_type=str | list[dict[str, Any]] | None)
    ]
    id: Name | None = None
    name: Name | None = None
    at: Time | None = None

    @model_validator(mode="before")
    @classmethod
    def _only_what_was_said(cls, fields: object) -> object:
        if not isinstance(fields, dict) or not any(name in fields for name in _BESIDE_CONTENT):
            return fields
        return {"content": None} | {name: fields[name] for name in fields if name not in _BESIDE_CONTENT}

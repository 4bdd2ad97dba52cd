"""Lists of `{role, content}`, as the Chat Completions API takes them."""

from datetime import datetime, tzinfo

from engram.base.ids import derive_id
from engram.model.session import Session
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import (
    Fields,
    Row,
    TimeReader,
    as_fields,
    as_name,
    rows_of,
    spoken,
    text_of,
)
from engram.text.wrappers import is_machine_text

_ID_TIME_FIELDS = ("at", "timestamp", "created_at")
"""Only these times are part of a message's id. Others would change the ids that are stored."""
_UNSPOKEN_ROLES = ("system", "developer", "tool", "function")


def is_openai(row: Fields) -> bool:
    messages = row.get("messages")
    if isinstance(messages, list):
        return any("role" in as_fields(message) for message in messages[:20])
    return "role" in row and ("content" in row or "tool_calls" in row)


def read_openai(rows: list[Row], zone: tzinfo) -> Transcripts:
    found = Transcripts("openai_messages")
    times = TimeReader(zone, found.problems)
    loose = [row for row in rows if not isinstance(row.fields.get("messages"), list)]
    conversations: list[tuple[list[Row], datetime | None]] = [(loose, None)]
    for row in rows:
        if isinstance(items := row.fields.get("messages"), list):
            numbered = [(f"{row.place}, message {number}", item) for number, item in enumerate(items, 1)]
            conversations.append((rows_of(numbered, found.problems), times.of(row)))
    for conversation, began in conversations:
        if messages := _messages(conversation, times, found.problems):
            key = derive_id(messages[0].id, messages[0].text)
            found.add(key, Session(id=key), messages, near=began)
    return found


def _messages(rows: list[Row], times: TimeReader, problems: list[str]) -> list[ChatMessage]:
    messages: list[ChatMessage] = []
    chain = ""  # The format has no ids, so a message is known by all that led up to it.
    machine_turn = False
    for row in rows:
        role, content = str(row.fields.get("role")).strip().lower(), row.fields.get("content")
        if role in _UNSPOKEN_ROLES or (role == "assistant" and content is None):
            continue
        text = text_of(content)
        if role not in ("user", "assistant") or text is None:
            problems.append(f"{row.place} was left out: it has no known role, or no readable content.")
            continue
        if role == "user":
            machine_turn = is_machine_text(text)
        if not machine_turn and (text := spoken(text)):
            at = times.of(row)
            chain = derive_id(chain, role, text, at if any(map(row.fields.get, _ID_TIME_FIELDS)) else None)
            name = as_name(row.fields.get("name"))
            messages.append(
                ChatMessage(id=as_name(row.fields.get("id")) or chain, role=role, text=text, at=at, name=name)
            )
    return messages

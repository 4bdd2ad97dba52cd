"""Reads the conversations in Claude.ai's data export."""

from datetime import tzinfo

from engram.base.ids import derive_id
from engram.model.fields import Role
from engram.model.session import Session
from engram.sources.transcripts.branches import Node, on_live_branch
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import Fields, Row, TimeReader, as_name, rows_of, spoken, text_of

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_ROOT = "00000000-0000-4000-8000-000000000000"
"""The parent of a conversation's first message, and of each edit of it."""


def is_claude_ai(row: Fields) -> bool:
    return "chat_messages" in row


def read_claude_ai(rows: list[Row], zone: tzinfo) -> Transcripts:
    found = Transcripts("claude_ai")
    times = TimeReader(zone, found.problems)
    for row in rows:
        items = row.fields.get("chat_messages")
        if not isinstance(items, list):
            found.problems.append(f"{row.place} was left out: it has no messages (`chat_messages`).")
            continue
        numbered = [(f"{row.place}, message {number}", item) for number, item in enumerate(items, 1)]
        live = _live_branch(rows_of(numbered, found.problems), row.fields.get("current_leaf_message_uuid"))
        if messages := [message for each in live if (message := _message(each, times, found.problems))]:
            name = as_name(row.fields.get("uuid")) or derive_id(messages[0].id)
            found.add(name, Session(id=name, channel="claude.ai"), messages, near=times.of(row))
    return found


def _live_branch(rows: list[Row], leaf: object) -> list[Row]:
    """An edit or a retry is a sibling of the message that it replaces. Older exports name no parents."""
    nodes = [
        Node(as_name(row.fields.get("uuid")), as_name(row.fields.get("parent_message_uuid")), True)
        for row in rows
    ]
    live = on_live_branch([Node(_ROOT, None, False), *nodes, Node(None, as_name(leaf), True)])
    return [row for row, is_live in zip(rows, live[1:-1], strict=True) if is_live]


def _message(row: Row, times: TimeReader, problems: list[str]) -> ChatMessage | None:
    role = _ROLES.get(str(row.fields.get("sender")).strip().lower())
    content = row.fields.get("content")
    text = text_of(content)
    # Beside the assistant's blocks, `text` also holds its thinking and a notice for each tool call.
    if not text and not (role == "assistant" and content) and isinstance(row.fields.get("text"), str):
        text = row.fields["text"]
    if role is None or text is None:
        problems.append(f"{row.place} was left out: it has no known sender, or no readable content.")
        return None
    if not (text := spoken(text)):
        return None
    at = times.of(row)
    return ChatMessage(id=as_name(row.fields.get("uuid")) or derive_id(text, at), role=role, text=text, at=at)

"""Reads the conversations in ChatGPT's data export."""

import re
from datetime import tzinfo

from engram.base.ids import derive_id
from engram.model.session import Session
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import Fields, Row, TimeReader, as_fields, as_name, spoken, text_of

# Private-use characters enclose the markers that ChatGPT's page shows as citations.
_CITATION = re.compile(" ?\ue200(?:cite|filecite|navlist|i)\ue202[^\ue200\ue201]*\ue201")
_TEXT_TYPES = ("text", "multimodal_text")
_UNSPOKEN_ROLES = ("system", "developer", "tool")


def is_chatgpt(row: Fields) -> bool:
    return "mapping" in row or "current_node" in row


def read_chatgpt(rows: list[Row], zone: tzinfo) -> Transcripts:
    found = Transcripts("chatgpt")
    times = TimeReader(zone, found.problems)
    for row in rows:
        mapping = as_fields(row.fields.get("mapping"))
        if not mapping:
            found.problems.append(f"{row.place} was left out: the conversation has no messages (`mapping`).")
        elif not row.fields.get("is_do_not_remember"):
            branch = _live_branch(mapping, row.fields.get("current_node"))
            messages = _messages(mapping, branch, row.place, times, found.problems)
            name = as_name(row.fields.get("conversation_id") or row.fields.get("id")) or derive_id(branch[:2])
            found.add(name, Session(id=name, channel="chatgpt"), messages, near=times.of(row))
    return found


def _live_branch(mapping: Fields, current: object) -> list[str]:
    key = as_name(current)
    if key not in mapping:
        parents = {as_name(as_fields(node).get("parent")) for node in mapping.values()}
        leaves = [each for each in mapping if each not in parents]
        key = max(reversed(leaves), key=lambda leaf: _created(mapping[leaf]), default=None)
    branch: dict[str, None] = {}
    while key is not None and key in mapping and key not in branch:
        branch[key] = None
        key = _parent(mapping, key)
    return list(reversed(branch))


def _parent(mapping: Fields, key: str) -> str | None:
    """Where a node is damaged, the child links may still tell."""
    if (parent := as_name(as_fields(mapping[key]).get("parent"))) in mapping:
        return parent
    links = ((other, as_fields(node).get("children")) for other, node in mapping.items())
    return next((other for other, children in links if isinstance(children, list) and key in children), None)


def _created(node: object) -> float:
    time = as_fields(as_fields(node).get("message")).get("create_time")
    return time if isinstance(time, int | float) else 0


def _messages(
    mapping: Fields, branch: list[str], place: str, times: TimeReader, problems: list[str]
) -> list[ChatMessage]:
    top = mapping[branch[0]] if branch else {}
    if not isinstance(top, dict) or (top.get("parent") and _has_root_outside(mapping, branch)):
        problems.append(f"{place}: what came before message {branch[0]} was left out: the link is broken.")
    messages = []
    for key in branch:
        message = mapping[key].get("message") if isinstance(mapping[key], dict) else False
        text = "" if message is None else _words(as_fields(message))
        if text is None:
            problems.append(
                f"{place}, message {key} was left out: it has no known role or type, or no readable content."
            )
        elif text:
            at = times.of(Row(place, as_fields(message)))
            messages.append(ChatMessage(id=key, role=as_fields(message)["author"]["role"], text=text, at=at))
    return messages


def _has_root_outside(mapping: Fields, branch: list[str]) -> bool:
    return any(as_fields(mapping[key]).get("parent") is None for key in mapping.keys() - set(branch))


def _words(message: Fields) -> str | None:
    """Empty for what the page does not show as somebody's words, and None for a damaged message."""
    role, content = as_fields(message.get("author")).get("role"), as_fields(message.get("content"))
    kind, parts = content.get("content_type", "text"), content.get("parts")
    if (
        role in _UNSPOKEN_ROLES
        or as_fields(message.get("metadata")).get("is_visually_hidden_from_conversation")
        or message.get("recipient") not in ("all", None)
        or kind in ("thoughts", "reasoning_recap")
        or (kind not in _TEXT_TYPES and parts is None)  # Code, browsing and custom instructions.
    ):
        return ""
    if role not in ("user", "assistant") or kind not in _TEXT_TYPES or not isinstance(parts, list):
        return None
    blocks = [
        {"type": part.get("content_type"), "text": part.get("text")}
        if isinstance(part, dict)
        else {"text": "" if part is None else part}
        for part in parts
    ]
    text = text_of(blocks)
    return text and spoken(_CITATION.sub("", text))

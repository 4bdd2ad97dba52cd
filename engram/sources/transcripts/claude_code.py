"""Reads Claude Code's session files, in which most `user` lines are tool results or host text."""

from datetime import tzinfo

from engram.base.ids import derive_id
from engram.model.fields import Role
from engram.model.session import Session
from engram.sources.project import CLAUDE_CODE, project_of
from engram.sources.transcripts.branches import Node, on_live_branch
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import Fields, Row, TimeReader, as_fields, as_name, spoken, text_of

_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")


def is_claude_code(row: Fields) -> bool:
    if row.get("type") in ("user", "assistant"):
        return "message" in row
    return row.get("type") in _BOOKKEEPING or "parentUuid" in row


def read_claude_code(rows: list[Row], zone: tzinfo) -> Transcripts:
    found = Transcripts("claude_code")
    times = TimeReader(zone, found.problems)
    said = [_said(row, times, found.problems) for row in rows]
    nodes = [_node(row.fields, each) for row, each in zip(rows, said, strict=True)]
    sessions: dict[tuple[str, str | None], tuple[Session, dict[str, ChatMessage]]] = {}
    for row, each, live in zip(rows, said, on_live_branch(nodes), strict=True):
        if each and live:
            session_id = as_name(row.fields.get("sessionId")) or CLAUDE_CODE
            child = (as_name(row.fields.get("agentId")) or "side") if row.fields.get("isSidechain") else None
            if (session_id, child) not in sessions:
                project = as_name(project_of(as_name(row.fields.get("cwd")) or ""))
                session = Session(id=session_id, agent=CLAUDE_CODE, project=project)
                sessions[session_id, child] = session, {}
            sessions[session_id, child][1].setdefault(derive_id(each.id, each.text), each)
    for key, (session, messages) in sessions.items():
        found.add(derive_id(key), session, list(messages.values()))
    return found


def _node(fields: Fields, said: ChatMessage | None) -> Node:
    parent = as_name(fields.get("parentUuid") or fields.get("logicalParentUuid"))
    return Node(as_name(fields.get("uuid")), parent, said is not None and fields.get("type") == "user")


def _said(row: Row, times: TimeReader, problems: list[str]) -> ChatMessage | None:
    fields, message = row.fields, as_fields(row.fields.get("message"))
    attachment = as_fields(fields.get("attachment"))
    role: Role = "assistant" if fields.get("type") == "assistant" else "user"
    if attachment.get("type") == "queued_command":  # What the person typed while the agent was working.
        if attachment.get("commandMode", "prompt") != "prompt" or attachment.get("isMeta"):
            return None
        content = attachment.get("prompt")
    elif fields.get("type") in ("user", "assistant"):
        content = message.get("content")
    else:
        # Releases add types of their own, but none that has no name or holds somebody's message.
        if not isinstance(fields.get("type"), str) or message.get("role") in ("user", "assistant"):
            problems.append(f"{row.place} was left out: it has no known type.")
        return None
    if any(fields.get(flag) for flag in _NOT_SAID) or message.get("model") == "<synthetic>":
        return None
    if role == "user" and (fields.get("isSidechain") or _answers_a_tool(content)):
        return None
    text = text_of(content)
    if text is None:
        problems.append(f"{row.place} was left out: its message has no readable content.")
    if not (text := spoken(text or "")):
        return None
    at = times.read(fields.get("timestamp"), row.place)
    return ChatMessage(id=as_name(fields.get("uuid")) or derive_id(text, at), role=role, text=text, at=at)


def _answers_a_tool(content: object) -> bool:
    return isinstance(content, list) and any(as_fields(b).get("type") == "tool_result" for b in content)

"""Reads Claude Code's session files, in which most `user` lines are tool results or host text."""

from datetime import tzinfo

from engram.base.ids import derive_id
from engram.model.fields import Role
from engram.model.session import Session
from engram.sources.project import project_of
from engram.sources.transcripts.branches import Node, on_live_branch
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import Fields, Row, TimeReader, as_fields, as_name, spoken, text_of
from engram.text.wrappers import is_machine_text, is_task_report

CLAUDE_CODE = "claude-code"
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")


def is_claude_code(row: Fields) -> bool:
    if row.get("type") in ("user", "assistant"):
        return "message" in row
    return row.get("type") in _BOOKKEEPING or "parentUuid" in row


def read_claude_code(rows: list[Row], zone: tzinfo) -> Transcripts:
    found = Transcripts("claude_code")
    times = TimeReader(zone, found.problems)
    said, is_wanted = [], True
    for row in rows:
        if (verdict := _wants_answer(row.fields)) is not None:
            is_wanted = verdict
        each = _said(row, times, found.problems)
        is_wanted = is_wanted or (each is not None and each.role == "user")
        said.append(each if is_wanted else None)
    nodes = [_node(row.fields, each) for row, each in zip(rows, said, strict=True)]
    sessions: dict[tuple[str, str | None], tuple[Session, dict[str, ChatMessage]]] = {}
    for row, each, live in zip(rows, said, on_live_branch(nodes), strict=True):
        if each and live:
            session_id = as_name(row.fields.get("sessionId")) or CLAUDE_CODE
            child = (as_name(row.fields.get("agentId")) or "side") if row.fields.get("isSidechain") else None
            if (session_id, child) not in sessions:
                project = project_of(cwd) if isinstance(cwd := row.fields.get("cwd"), str) else None
                session = Session(id=session_id, agent=CLAUDE_CODE, project=project)
                sessions[session_id, child] = session, {}
            sessions[session_id, child][1].setdefault(derive_id(each.id, each.text), each)
    for key, (session, messages) in sessions.items():
        found.add(derive_id(key), session, list(messages.values()))
    return found


def _is_from_machine(fields: Fields) -> bool:
    """Of a `user` line, or of the attachment that holds a queued message."""
    sender = as_fields(fields.get("origin")).get("kind", "human")
    return sender != "human" or fields.get("promptSource") == "system" or bool(fields.get("scheduledTaskId"))


def _wants_answer(fields: Fields) -> bool | None:
    """Whether the turn that this line starts is the user's. None for a line that starts no turn."""
    content = as_fields(fields.get("message")).get("content")
    if fields.get("type") != "user" or fields.get("isSidechain") or _answers_a_tool(content):
        return None
    text = text_of(content) or ""
    if _is_from_machine(fields):
        return is_task_report(text)
    return None if any(fields.get(flag) for flag in _NOT_SAID) else not is_machine_text(text)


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
    elif fields.get("type") == "api-request-blob":  # A copy of what the model was sent.
        return None
    else:
        # Releases add types of their own, but none that has no name or holds somebody's message.
        if not isinstance(fields.get("type"), str) or message.get("role") in ("user", "assistant"):
            problems.append(f"{row.place} was left out: it has no known type.")
        return None
    if any(fields.get(flag) for flag in _NOT_SAID) or message.get("model") == "<synthetic>":
        return None
    if role == "user" and (fields.get("isSidechain") or _answers_a_tool(content)):
        return None
    if role == "user" and (_is_from_machine(fields) or _is_from_machine(attachment)):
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

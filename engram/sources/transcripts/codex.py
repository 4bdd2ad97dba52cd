"""Codex's rollout files. Their events hold what was said, and their other items all that the model saw."""

from datetime import tzinfo

from engram.base.ids import derive_id
from engram.model.fields import Role
from engram.model.session import Session
from engram.sources.project import project_of
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import Fields, Row, TimeReader, as_fields, as_name, spoken, text_of
from engram.text.wrappers import is_machine_text, is_task_report

_AGENT = "codex"
_ROLES: dict[str, Role] = {
    "user_message": "user",
    "agent_message": "assistant",
    "UserMessage": "user",
    "AgentMessage": "assistant",
}


def is_codex(row: Fields) -> bool:
    return row.get("type") in ("session_meta", "event_msg", "response_item") and "payload" in row


def read_codex(rows: list[Row], zone: tzinfo) -> Transcripts:
    """A subagent's file gives nothing: its prompts are not the user's, and its parent has its result."""
    found = Transcripts("codex")
    times = TimeReader(zone, found.problems)
    header = _payload(rows, "session_meta")
    if "subagent" in as_fields(header.get("source")):
        return found
    turns: list[list[ChatMessage]] = [[]]
    is_wanted = True
    for row in rows:
        event = _event(row, found.problems)
        if event.get("type") == "thread_rolled_back":
            if isinstance(count := event.get("num_turns"), int):
                del turns[max(1, len(turns) - count) :]
            else:
                found.problems.append(f"{row.place} was left out: it does not say how many turns it undoes.")
        if (role := _ROLES.get(str(event.get("type")))) is None:
            continue
        if (raw := _text(event)) is None:
            found.problems.append(f"{row.place} was left out: its message has no readable content.")
            continue
        if role == "user":
            turns.append([])
            is_wanted = not is_machine_text(raw) or is_task_report(raw)
        if is_wanted and (text := spoken(raw)):
            at = times.read(row.fields.get("timestamp"), row.place)
            key = as_name(event.get("id")) or derive_id(text, at)
            turns[-1].append(ChatMessage(id=key, role=role, text=text, at=at))
    if said := [each for turn in turns for each in turn]:
        folder = header.get("cwd") or _payload(rows, "turn_context").get("cwd")
        project = project_of(folder) if isinstance(folder, str) else None
        session = Session(id=as_name(header.get("id")) or said[0].id, agent=_AGENT, project=project)
        found.add(derive_id(_AGENT, session.id), session, said)
    return found


def _payload(rows: list[Row], kind: str) -> Fields:
    return next((as_fields(row.fields.get("payload")) for row in rows if row.fields.get("type") == kind), {})


def _event(row: Row, problems: list[str]) -> Fields:
    """Newer releases put a message inside an event that says that an item is complete."""
    kind, event = row.fields.get("type"), as_fields(row.fields.get("payload"))
    if not isinstance(kind, str) or (kind == "event_msg" and not isinstance(event.get("type"), str)):
        problems.append(f"{row.place} was left out: it has no known type.")
    if kind != "event_msg":
        return {}
    return as_fields(event.get("item")) if event.get("type") == "item_completed" else event


def _text(event: Fields) -> str | None:
    content = event.get("message", event.get("content"))
    if isinstance(content, list):
        texts = [part for part in map(as_fields, content) if str(part.get("type", "text")).lower() == "text"]
        return text_of([{"text": part.get("text")} for part in texts])
    return content if isinstance(content, str) else None

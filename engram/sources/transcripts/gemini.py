"""Gemini CLI's chat files: one JSON object in older releases, a line for each change in newer ones."""

from contextlib import suppress
from datetime import tzinfo
from pathlib import Path

from engram.base.ids import derive_id
from engram.domain.project import located_project
from engram.model.fields import Role
from engram.model.session import Session
from engram.sources.project import project_of
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import Fields, Row, TimeReader, as_fields, as_name, rows_of, spoken

_AGENT = "gemini"
_ROLES: dict[str, Role] = {"user": "user", "gemini": "assistant"}
_NOTICES = ("info", "warning", "error")


def is_gemini(row: Fields) -> bool:
    return "projectHash" in row and "sessionId" in row


def read_gemini(rows: list[Row], path: Path | None, zone: tzinfo) -> Transcripts:
    """A subagent's file gives nothing: its prompts are not the user's, and its parent has its result."""
    found = Transcripts("gemini")
    times = TimeReader(zone, found.problems)
    header = next(row.fields for row in rows if is_gemini(row.fields))
    if header.get("kind") == "subagent":
        return found
    messages = (_said(row, times, found.problems) for row in _messages(rows, found.problems))
    if said := [each for each in messages if each]:
        session = Session(
            id=as_name(header["sessionId"]) or said[0].id, agent=_AGENT, project=_project(header, path)
        )
        found.add(derive_id(_AGENT, session.id), session, said)
    return found


def _messages(rows: list[Row], problems: list[str]) -> list[Row]:
    """The last form of each, less what a rewind took back. What a compression removed was still said."""
    messages: dict[str, Row] = {}
    for row in rows:
        fields = row.fields
        if (target := as_name(fields.get("$rewindTo"))) in messages:
            while messages.popitem()[0] != target:
                pass
        listed = fields.get("messages") or as_fields(fields.get("$set")).get("messages")
        if isinstance(listed, list):
            for each in rows_of([(f"Message {n}", item) for n, item in enumerate(listed, 1)], problems):
                messages.setdefault(as_name(each.fields.get("id")) or each.place, each)
        elif not (is_gemini(fields) or any(name.startswith("$") for name in fields)):
            messages[as_name(fields.get("id")) or row.place] = row
    return list(messages.values())


def _said(row: Row, times: TimeReader, problems: list[str]) -> ChatMessage | None:
    fields, content = row.fields, row.fields.get("content")
    if (role := _ROLES.get(str(fields.get("type")))) is None:
        if fields.get("type") not in _NOTICES:
            problems.append(f"{row.place} was left out: it has no known type.")
        return None
    if not isinstance(content, str | list | dict):
        problems.append(f"{row.place} was left out: its message has no readable content.")
        return None
    parts = content if isinstance(content, list) else [content]
    if any("functionResponse" in as_fields(part) for part in parts):
        return None
    texts = (
        part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in parts
    )
    if not (text := spoken("".join(text for text in texts if isinstance(text, str)))):
        return None
    at = times.read(fields.get("timestamp"), row.place)
    return ChatMessage(id=as_name(fields.get("id")) or derive_id(text, at), role=role, text=text, at=at)


def _project(header: Fields, path: Path | None) -> str | None:
    """The file has only a hash of its folder. With no project at all, every project would be told of it."""
    with suppress(OSError, ValueError):
        if path:
            marker = path.absolute().parent.parent / ".project_root"
            if project := project_of(marker.read_text(encoding="utf-8").strip()):
                return project
    return located_project("unknown", derive_id(header["projectHash"]))

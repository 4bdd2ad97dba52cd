"""OpenClaw's transcript events, from a JSONL file or from the rows of its database."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from engram.base.errors import BadInput
from engram.base.ids import derive_id
from engram.model.session import Session
from engram.sources.transcripts.branches import Node, on_live_branch
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import (
    Fields,
    Row,
    TimeReader,
    as_fields,
    as_name,
    parse_object,
    spoken,
    text_of,
)
from engram.sources.transcripts.senders import Sender, SessionInfo, sender_of
from engram.text.decoding import decode, load_json

_SPAWNED = re.compile(r"childSessionKey\\?['\"]: ?\\?['\"]([^'\"\\]+)")
# Releases up to 2026.2 stored what a memory plugin had put before the prompt.
_PLUGIN_MEMORY = re.compile(r"\A\s*<([\w-]{0,30}memor(?:y|ies)[\w-]{0,30})>.*?</\1>", re.DOTALL)
_HOST_MODELS = ("delivery-mirror", "gateway-injected")
_ROLES = (
    *("user", "assistant", "toolResult", "tool", "custom", "system", "developer"),
    *("bashExecution", "branchSummary", "compactionSummary"),
)


@dataclass
class Events:
    """One session's transcript."""

    session_id: str
    origin: SessionInfo
    rows: list[Row] = field(default_factory=list)


def is_openclaw(row: Fields) -> bool:
    if isinstance(row.get("event"), dict) or "event_json" in row:
        return "session_id" in row
    if row.get("type") == "message":
        return "role" in as_fields(row.get("message"))
    return (row.get("type") == "session" and "id" in row) or ("leafId" in row and "entries" in row)


def read_openclaw(rows: list[Row], path: Path | None, zone: tzinfo) -> Transcripts:
    """Bare events, a branch exported by OpenClaw, or database rows with the event under `event`."""
    sessions: dict[str, Events] = {}
    name = derive_id(rows[0].fields)
    for row in _with_exports_unpacked(rows):
        event = _event_in(row.fields)
        header = event.get("id") if event.get("type") == "session" else None
        name = as_name(row.fields.get("session_id") or header) or name
        if name not in sessions:
            key = as_name(row.fields.get("session_key"))
            sessions[name] = Events(name, SessionInfo.of(key) if key else _origin_on_disk(path, name))
        sessions[name].rows.append(Row(row.place, event))
    return read_sessions(sessions.values(), "openclaw_jsonl", zone)


def _event_in(fields: Fields) -> Fields:
    if "session_id" not in fields:
        return fields
    return as_fields(fields.get("event")) or parse_object(str(fields.get("event_json"))) or {}


def _with_exports_unpacked(rows: list[Row]) -> Iterable[Row]:
    for row in rows:
        if isinstance(entries := row.fields.get("entries"), list):
            for number, entry in enumerate([row.fields.get("header"), *entries]):
                yield Row(f"Entry {number}", as_fields(entry))
        else:
            yield row


def agent_of(path: Path) -> str | None:
    """Transcripts lie in `agents/<id>/sessions` or `agents/<id>/agent`."""
    return as_name(path.parts[-3]) if path.parts[-4:-3] == ("agents",) else None


def _origin_on_disk(path: Path | None, session_id: str) -> SessionInfo:
    if path is None:
        return SessionInfo()
    index = path.with_name("sessions.json")
    try:
        entries = as_fields(load_json(decode(index.read_bytes()))) if index.is_file() else {}
    except BadInput as error:
        raise BadInput(
            f"The sessions.json beside it, which says whose chat it is, is unreadable. {error}"
        ) from None
    for key, entry in entries.items():
        if as_fields(entry).get("sessionId") == session_id:
            return SessionInfo.of(
                as_name(key), agent_of(path), as_name(entry.get("channel") or entry.get("lastChannel"))
            )
    return SessionInfo.of(None, agent_of(path))


def read_sessions(sessions: Iterable[Events], format: str, zone: tzinfo) -> Transcripts:
    found = Transcripts(format)
    reader = _Reader(found, TimeReader(zone, found.problems))
    children = []
    for events in sessions:
        if events.origin.is_learned and events.origin.is_subagent:
            children.append(events)
        elif events.origin.is_learned:
            reader.read(events)
    # A child belongs to whoever had it spawned. Where that is not on record, it is left out.
    while ready := [child for child in children if child.origin.key in reader.spawned_by]:
        children = [child for child in children if child.origin.key not in reader.spawned_by]
        for child in ready:
            reader.read(child, reader.spawned_by[child.origin.key])
    return found


@dataclass
class _Reader:
    found: Transcripts
    times: TimeReader
    spawned_by: dict[str | None, Sender] = field(default_factory=dict)

    def read(self, events: Events, spawner: Sender | None = None) -> None:
        by_group: dict[str | None, list[ChatMessage]] = {}
        sender, channel = spawner, events.origin.channel
        for row, message in self._live_messages(events.rows):
            role, raw = message.get("role"), text_of(message.get("content"))
            if role == "user" and spawner is None:
                sender = self._person(events.origin, message, raw or "")
            if role not in _ROLES or row.fields.get("type") != "message":
                self.found.problems.append(f"{row.place} was left out: it has no known type or role.")
                if spawner is None and as_fields(message.get("__openclaw")).get("senderId"):
                    sender = self._person(events.origin, message, raw or "")  # The reply is to them.
            elif sender and role not in ("user", "assistant"):
                for child in _SPAWNED.findall(f"{raw} {message.get('details')}"):
                    self.spawned_by.setdefault(child, sender)
            elif raw is None and role in ("user", "assistant"):
                self.found.problems.append(f"{row.place} was left out: its message has no readable content.")
            elif sender and (_is_reply(message) or (role == "user" and spawner is None)):
                channel = channel or sender.channel
                if said := self._said(row, message, raw or "", sender):
                    by_group.setdefault(sender.group, []).append(said)
        for group, messages in by_group.items():
            name = events.origin.key or events.session_id
            session = Session(id=name, agent=events.origin.agent, group=group, channel=channel)
            self.found.add(events.session_id, session, messages)

    def _live_messages(self, rows: list[Row]) -> Iterable[tuple[Row, Fields]]:
        for row, live in zip(rows, on_live_branch([_node(row.fields) for row in rows]), strict=True):
            message = as_fields(row.fields.get("message"))
            if not row.fields or (row.fields.get("type") == "message" and not message):
                self.found.problems.append(f"{row.place} was left out: its event cannot be read.")
            elif live and (row.fields.get("type") == "message" or "role" in message):
                yield row, message

    def _person(self, origin: SessionInfo, message: Fields, raw: str) -> Sender | None:
        """None when the host started the turn; the replies in such a turn are not learned either."""
        by_host = as_fields(message.get("provenance")).get("kind", "external_user") != "external_user"
        if by_host or "[Subagent Context]" in raw[:100] or (raw.strip() and not _words(raw)):
            return None
        recorded = as_fields(message.get("__openclaw"))
        sender = sender_of(origin, recorded, raw)
        if recorded.get("senderIsOwner") and recorded.get("senderId"):
            self.found.host_owners.add(sender.user)
        return sender

    def _said(self, row: Row, message: Fields, raw: str, sender: Sender) -> ChatMessage | None:
        if not (text := _words(raw)):
            return None
        at = self.times.read(row.fields.get("timestamp") or message.get("timestamp"), row.place)
        return ChatMessage(
            id=as_name(row.fields.get("id")) or derive_id(text, at),
            role=message["role"],
            text=text,
            at=at,
            user=sender.user,
            name=sender.name if message["role"] == "user" else None,
        )


def _words(raw: str) -> str:
    return spoken(_PLUGIN_MEMORY.sub("", raw))


def _node(event: Fields) -> Node:
    if event.get("type") == "leaf":  # A rewind: the conversation goes on from the target.
        return Node(as_name(event.get("id")), as_name(event.get("targetId")), True)
    is_prompt = as_fields(event.get("message")).get("role") == "user"
    return Node(as_name(event.get("id")), as_name(event.get("parentId")), is_prompt)


def _is_reply(message: Fields) -> bool:
    return (
        message.get("role") == "assistant"
        and message.get("model") not in _HOST_MODELS
        and message.get("stopReason") != "error"
        and not str(as_fields(message.get("__openclaw")).get("runId")).startswith("announce:")
    )

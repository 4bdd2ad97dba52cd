"""The raw sessions that OpenClaw saves into `memory/` at a reset. Their "summary" is the chat itself."""

import re
from datetime import datetime, tzinfo

from engram.base.ids import derive_id
from engram.model.fields import Role
from engram.model.session import Session
from engram.sources.transcripts.model import ChatMessage, Transcripts
from engram.sources.transcripts.rows import TimeReader, as_name, spoken
from engram.sources.transcripts.senders import Sender, SessionInfo, sender_of

_TITLE = re.compile(r"\A\s*# Session: (\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?)(.*)")
_FIELD = re.compile(r"^[-*] \*\*(Session Key|Session ID|Source):?\*\*:? *(\S+)", re.MULTILINE)
_TURN = re.compile(r"^(user|assistant): ?", re.MULTILINE)
_STAMP = re.compile(r"^\[[A-Z][a-z]{2} (\d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20})\]", re.MULTILINE)


def read_dump(text: str, zone: tzinfo) -> Transcripts | None:
    """None for a note that is not a session dump."""
    head, *turns = _TURN.split(text)
    title, fields = _TITLE.match(head), dict(_FIELD.findall(head))
    if title is None or not fields:
        return None
    found = Transcripts("openclaw_session_dump")
    origin = SessionInfo.of(as_name(fields.get("Session Key")), channel=as_name(fields.get("Source")))
    if not origin.is_learned or origin.is_subagent:
        return found
    times = TimeReader(zone, [])  # A zone's abbreviation can be ambiguous; the owner's zone then stands in.
    saved_at = times.read(title[1] + title[2], "") or times.read(title[1], "")
    key = derive_id("dump", fields.get("Session ID"), title[1])
    for group, messages in _messages(turns, origin, times).items():
        session = Session(id=origin.key or key, agent=origin.agent, group=group, channel=origin.channel)
        found.add(key, session, messages, near=saved_at)
    return found


def _messages(
    turns: list[str], origin: SessionInfo, times: TimeReader
) -> dict[str | None, list[ChatMessage]]:
    by_group: dict[str | None, list[ChatMessage]] = {}
    sender: Sender | None = None
    chain = ""
    for speaker, raw in zip(turns[::2], turns[1::2], strict=True):
        role: Role = "user" if speaker == "user" else "assistant"
        text = spoken(raw)
        at: datetime | None = None
        if role == "user":
            sender = sender_of(origin, {}, raw) if text else None
            at = times.read(stamp[1], "") if (stamp := _STAMP.search(raw)) else None
        if sender and text:
            chain = derive_id(chain, text)
            name = sender.name if role == "user" else None
            said = ChatMessage(id=chain, role=role, text=text, at=at, user=sender.user, name=name)
            by_group.setdefault(sender.group, []).append(said)
    return by_group

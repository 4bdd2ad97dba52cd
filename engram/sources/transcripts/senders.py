"""Finds an OpenClaw message's sender and group, from its session key and the host's metadata."""

import re
from dataclasses import dataclass

from engram.model.session import MAIN_AGENT, OWNER
from engram.sources.transcripts.rows import Fields, as_fields, as_name, parse_object
from engram.text.envelopes import group_sender

_LOCAL_CHANNELS = ("webchat", "cli", "tui")
_UNKNOWN = "unknown"
_NEVER_LEARNED = re.compile(r"(?:^|:)(?:cron:|hook:|internal-session-effects:|incognito-|heartbeat$)")
_AGENT = re.compile(r"agent:([^:]+):")
_PEER = re.compile(
    r"(?:agent:[^:]+:)?(?:(?P<channel>[^:]+):(?:[^:]+:)??)?(?P<kind>group|channel|room|direct|dm):"
    r"(?P<id>.+?)(?::(?:topic|thread):.*)?"
)
_METADATA = re.compile(
    r"(?:Conversation info|Sender)(?: \(untrusted metadata\):|: ⟦openclaw:ctx⟧)\s+```json([^`]{1,4000})```"
)
_ENVELOPE = re.compile(r"^\[([A-Z]\w{2,20}) [^\]\n]{0,200}?(?:id:(-?\w+)|(\+\d{6,15})) [^\]\n]{0,80}\]", re.M)


@dataclass(frozen=True)
class SessionInfo:
    """What is known of a session before its messages are read."""

    key: str | None = None
    agent: str = MAIN_AGENT
    channel: str | None = None
    group: str | None = None
    peer: str | None = None
    """The one person whom the key names."""

    @classmethod
    def of(cls, key: str | None, agent: str | None = None, channel: str | None = None) -> "SessionInfo":
        named, peer = _AGENT.match(key or ""), _PEER.fullmatch(key or "")
        agent = named[1] if named else agent or MAIN_AGENT
        if peer is None:
            return cls(key, agent, channel)
        channel = peer["channel"] or channel
        who = f"{channel or _UNKNOWN}:{peer['id']}"
        is_direct = peer["kind"] in ("direct", "dm")
        return cls(key, agent, channel, None if is_direct else who, who if is_direct else None)

    @property
    def is_learned(self) -> bool:
        return not _NEVER_LEARNED.search(self.key or "")

    @property
    def is_subagent(self) -> bool:
        return ":subagent:" in f":{self.key}"


@dataclass(frozen=True)
class Sender:
    user: str = OWNER
    name: str | None = None
    group: str | None = None
    channel: str | None = None


def sender_of(origin: SessionInfo, recorded: Fields, text: str) -> Sender:
    """Who sent a message. `recorded` is its `__openclaw`; older releases wrote that into the text."""
    written: Fields = {}
    for block in _METADATA.findall(text[:20_000])[:2]:
        written = (parse_object(block) or {}) | written  # The host's block comes before any that is typed.
    envelope = _ENVELOPE.search(text[:2_000])
    sender_id = as_name(
        recorded.get("senderId")
        or written.get("sender_id")
        or as_fields(written.get("sender")).get("id")
        or written.get("id")
        or (envelope and not origin.group and (envelope[2] or envelope[3]))
    )
    channel = (
        as_name(as_fields(recorded.get("transport")).get("channel"))
        or as_name(as_fields(recorded.get("senderIdentity")).get("pluginId"))
        or origin.channel
        or (envelope[1].lower() if envelope else None)
    )
    name = as_name(recorded.get("senderName") or written.get("name") or written.get("sender"))
    name = name or group_sender(text)
    group = origin.group or _group_in(written, channel)
    if group is None and channel == "telegram" and sender_id and sender_id.startswith("-"):
        group, sender_id = f"telegram:{sender_id}", None  # Telegram's groups have negative ids.
    if sender_id and channel not in _LOCAL_CHANNELS:
        return Sender(f"{channel or _UNKNOWN}:{sender_id}", name, group, channel)
    if group or recorded.get("senderIsOwner") is False:
        return Sender(f"{channel or _UNKNOWN}:{_UNKNOWN}", name, group, channel)
    return Sender(origin.peer or OWNER, name, None, channel)


def _group_in(written: Fields, channel: str | None) -> str | None:
    if not (written.get("is_group_chat") or written.get("group_subject") or written.get("group_channel")):
        return None
    if (chat := as_name(written.get("chat_id"))) and ":" in chat:
        return chat
    label = as_name(written.get("conversation_label") or written.get("group_subject")) or _UNKNOWN
    return f"{channel or _UNKNOWN}:{chat or label.rpartition(' id:')[2]}"

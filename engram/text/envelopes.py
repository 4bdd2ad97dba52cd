"""What OpenClaw writes into a message about its channel, its attachments and the messages that it quotes."""

import json
import re
from contextlib import suppress

_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d"
_ZONE = r"(?::\d\d)?(?:Z| [A-Z]{2,5}(?:[+-][\d:]{1,5})?| [+-][\d:]{2,5})"
_LOG_LEVEL = r"(?i:trace|debug|info|notice|warn|warning|error|fatal|critical)\b"
_ZONE_OPTIONAL = (
    "Telegram|WhatsApp|Signal|Discord|Slack|iMessage|WebChat|Matrix|Teams|Google Chat|BlueBubbles"
)
_STAMP = re.compile(
    rf"\[(?:(?:[A-Z][a-z]{{2}} |(?:{_ZONE_OPTIONAL}) [^\]\n]{{0,300}}?){_TIME}[^\]\n]{{0,40}}"
    # Any plugin can add a channel, so the others are known by their shape. The time can be turned off.
    rf"|(?!{_LOG_LEVEL})[^\W\d][^\]\n]{{0,300}}? (?:{_TIME}{_ZONE}|id:[^\s\]]{{1,100}}(?: \+\w{{1,9}})?))\] *"
)
_SENDER = re.compile(
    r"(?:\((?:sender|self)\)|(?P<name>[^:\n]{1,100}?)(?P<id> \([@+]?[\w.:@-]{0,60}\d[\w.:@-]{0,60}\))?): "
)

MEDIA_LINE = (
    r"\[(?:media attached(?: \d+/\d+)?: |Replying to: ).*\]$"
    r"|\[User sent media without caption\]$"
    r"|<media:\w+>(?: \(\d+ \w+\))?$"
    r"|To send an image back, prefer the message tool"
)
_QUOTED = re.compile(
    r"(?ms)^\[(Replying|Quoting)\b[^\n]{0,300}\]\n(?:(?!^\[(?:Replying|Quoting)).)*?^\[/\1\]$"
    r"|^\[Thread starter - for context\]\n.*?(?:\n\n|\Z)"
    r"|^\[Forwarded from [^\n]{1,300}\]$.*"
)
_MEDIA_HEADING = re.compile(
    r"(?m)^\[(?:Audio|Image|Video)(?: \d+/\d+)?\]\n(?=(?:User text|Transcript|Description):\n)"
)
_MEDIA_LABEL = re.compile(r"(?m)^(?:User text|Transcript):\n")
_VOICE = re.compile(r'(?m)^\[Audio transcript \(machine-generated, untrusted\)\]: (".*")$')


def without_stamp(line: str) -> str:
    """Also without the sender's label that follows the stamp."""
    if not (stamp := _STAMP.match(line)):
        return line
    rest, has_sender = line[stamp.end() :], not re.match(rf"\[\w{{3}} {_TIME}", line)
    sender = _SENDER.match(rest) if has_sender else None
    if sender and (not sender["name"] or sender["id"] or f" {sender['name']} " in stamp[0]):
        return rest[sender.end() :]
    return rest


def group_sender(text: str) -> str | None:
    """The name in the label that `without_stamp` takes off a message in a group."""
    stamp = _STAMP.match(text)
    sender = stamp and _SENDER.match(text, stamp.end())
    return sender["name"] if sender and sender["id"] else None


def without_attachments(text: str) -> str:
    """A voice message's transcript is the sender's words. A picture's description and a quotation are not."""
    text = _VOICE.sub(_unquoted, _QUOTED.sub("", text))
    before, *sections = _MEDIA_HEADING.split(text)
    if not sections:
        return text
    spoken = (f"\n{section}".partition("\nDescription:\n")[0][1:] for section in sections)
    return _MEDIA_LABEL.sub("", "".join([before, *spoken]))


def _unquoted(voice: re.Match[str]) -> str:
    with suppress(ValueError):
        return str(json.loads(voice[1]))
    return voice[1]

"""Reads old chats: only the live branch, and only what people and the assistant really said."""

import re
from datetime import tzinfo
from pathlib import Path

from engram.sources.transcripts.archive import read_archive
from engram.sources.transcripts.chatgpt import is_chatgpt, read_chatgpt
from engram.sources.transcripts.claude_ai import is_claude_ai, read_claude_ai
from engram.sources.transcripts.claude_code import is_claude_code, read_claude_code
from engram.sources.transcripts.codex import is_codex, read_codex
from engram.sources.transcripts.gemini import is_gemini, read_gemini
from engram.sources.transcripts.model import ChatMessage, Conversation, Transcripts
from engram.sources.transcripts.openai import is_openai, read_openai
from engram.sources.transcripts.openclaw import is_openclaw, read_openclaw
from engram.sources.transcripts.openclaw_sqlite import read_openclaw_sqlite
from engram.sources.transcripts.rows import read_rows
from engram.text.decoding import looks_like_json

__all__ = [
    "ChatMessage",
    "Conversation",
    "Transcripts",
    "may_be_transcript",
    "read_archive",
    "read_openclaw_sqlite",
    "read_transcripts",
]

_JSON_LINES_START = re.compile(r'(?:(?!```).*\n){1,3}\{"')
_CHAT_SIGN = re.compile(
    r'"(?:mapping|current_node|chat_messages|parentUuid|leafUuid|sessionId|session_id|role)"\s*:'
    r'|"type"\s*:\s*"(?:session|session_meta|file-history-snapshot)"'
)


def may_be_transcript(head: str) -> bool:
    """A cheap look at how a file begins."""
    return bool((looks_like_json(head) or _JSON_LINES_START.match(head)) and _CHAT_SIGN.search(head))


def read_transcripts(text: str, zone: tzinfo, path: Path | None = None) -> Transcripts | None:
    """None when the text is in no transcript format. What a host keeps about it is sought near `path`.

    Raises `BadInput` for a transcript that is too broken to read at all.
    """
    if not may_be_transcript(text[:1_000_000]):
        return None
    problems: list[str] = []
    rows = read_rows(text, problems)
    for row in rows:
        if is_chatgpt(row.fields):
            found = read_chatgpt(rows, zone)
        elif is_claude_ai(row.fields):
            found = read_claude_ai(rows, zone)
        elif is_codex(row.fields):
            found = read_codex(rows, zone)
        elif is_gemini(row.fields):
            found = read_gemini(rows, path, zone)
        elif is_openclaw(row.fields):
            found = read_openclaw(rows, path, zone)
        elif is_claude_code(row.fields):
            found = read_claude_code(rows, zone)
        elif is_openai(row.fields):
            found = read_openai(rows, zone)
        else:
            continue
        found.problems[:0] = problems
        return found
    return None

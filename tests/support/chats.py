"""Transcripts as each host writes them."""

import json
from datetime import UTC, datetime, timedelta

WHEN = datetime(2025, 3, 20, 8, 15, tzinfo=UTC)


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def claude_line(number, kind, content, **fields):
    return {
        "type": kind,
        "uuid": f"u{number}",
        "parentUuid": f"u{number - 1}" if number > 1 else None,
        "sessionId": "s1",
        "cwd": "C:\\code\\kiln",
        "timestamp": (WHEN + timedelta(seconds=number - 1)).isoformat(),
        "message": {"role": kind, "content": content},
        **fields,
    }


def chatgpt(name, *texts):
    """The user and the assistant take turns."""
    mapping = {
        f"m{index}": {
            "parent": f"m{index - 1}" if index else None,
            "message": {
                "author": {"role": "assistant" if index % 2 else "user"},
                "create_time": WHEN.timestamp() + index,
                "content": {"content_type": "text", "parts": [text]},
            },
        }
        for index, text in enumerate(texts)
    }
    return {"id": name, "current_node": f"m{len(texts) - 1}", "mapping": mapping}


def openclaw_events(*turns, session="s1"):
    """Each turn is a role, a text and perhaps a Telegram sender's id."""
    events = [{"type": "session", "id": session}]
    for index, (role, text, *sender) in enumerate(turns):
        message = {"role": role, "content": [{"type": "text", "text": text}]}
        if sender:
            message["__openclaw"] = {"senderId": sender[0], "transport": {"channel": "telegram"}}
        at = (WHEN + timedelta(seconds=index)).isoformat()
        ids = {"id": f"e{index}", "parentId": f"e{index - 1}" if index else None}
        events.append({"type": "message", **ids, "timestamp": at, "message": message})
    return events

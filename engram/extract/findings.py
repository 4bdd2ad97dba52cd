"""What a subagent found, without its remarks on the work itself."""

import re


def agent_findings(text: str) -> list[str]:
    sentences = (part.strip("-*# ") for part in re.split(r"(?<=[.!?])\s+|\n", text))
    progress = re.compile(r"(?i)(let me|i'll|i will|working on|done|would you)\b")
    return [part for part in sentences if len(part.split()) > 3 and not progress.match(part)]

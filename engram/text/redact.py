r"""Takes credentials out of text, and nothing else.

The OpenClaw plugin applies the same `secret_patterns.json`, so its format is small:

- `parts` names pieces of patterns. `<NAME>` in a rule's pattern stands for that piece; parts do not nest.
- `rules` apply in order. Each match of `pattern` becomes its group 1 (what stays) followed by `[redacted]`.
- `ignore_case` is the flag `i`. JavaScript adds `g` and no other flag.
- `needs` only saves time: a rule is skipped unless the lower-cased text holds one of these strings.

So that both languages agree, no pattern has `\s`, `.`, `^`, `$` or a named group.
For linear time, a scan that can fail is bounded, or stops where the next match could start.
"""

import json
import re
from functools import cache
from pathlib import Path

REDACTED = "[redacted]"

_PATTERNS = json.loads(Path(__file__).with_name("secret_patterns.json").read_text(encoding="utf-8"))


@cache
def _compiled(pattern: str, ignore_case: bool) -> re.Pattern[str]:
    whole = re.sub(r"<([A-Z_]+)>", lambda part: _PATTERNS["parts"][part[1]], pattern)
    return re.compile(whole, re.ASCII | (re.IGNORECASE if ignore_case else 0))


def redact(text: str) -> str:
    lowered = text.lower()
    for rule in _PATTERNS["rules"]:
        if any(map(lowered.__contains__, rule["needs"])):
            text = _compiled(rule["pattern"], rule["ignore_case"]).sub(rf"\1{REDACTED}", text)
    return text

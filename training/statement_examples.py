"""The example messages in `statements_data`. All are model-written and model-labelled.

A line is a message, with `\\n` for a line break. In a `keep` file, brackets mark a word of each fact.
Files whose name ends in `_other` are in languages other than English.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_DATA = Path(__file__).with_name("statements_data")
_KEY = re.compile(r"\[([^]]+)]")


@dataclass(frozen=True)
class Message:
    text: str
    keys: list[str]
    """Words that its facts must hold: none if it has no fact."""
    is_english: bool


def messages(part: Literal["train", "held_out"]) -> list[Message]:
    found = []
    for path in sorted((_DATA / part).glob("*.txt")):
        is_kept, is_english = path.stem.startswith("keep"), not path.stem.endswith("_other")
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("# "):
                text = line.replace("\\n", "\n")
                keys = _KEY.findall(text) if is_kept else []
                found.append(Message(_KEY.sub(r"\1", text) if is_kept else text, keys, is_english))
    return found

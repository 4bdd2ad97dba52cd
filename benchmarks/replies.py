"""How many of a language model's facts pass our checks as written: the good ones, and the bad ones.

    python -m benchmarks.replies FOLDER [--part PART] [--mistakes]

FOLDER holds the real conversations that docs/extraction.md describes. Each row of `data/replies_*.jsonl` is
one fact as a model might word it. Its quote is given by `spans` of a message, in which the model may have
`respelled` a word, or is an invented `quote`. A row with a `fault` must not pass.
"""

import argparse
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.real_messages import share
from benchmarks.running import print_table
from engram.domain.language_model import Reply
from engram.inference.embed.embedder import embed_locally
from engram.settings import DEFAULT_EMBEDDER
from engram.understanding.prompts.observe import observe
from engram.understanding.types import Findings, Line
from training.real_messages import Conversation, conversations

_DATA = Path(__file__).parent / "data"
_UNDATED = "2026-03-10T12:00:00Z"
_WINDOW, _NEW = 20, 6


@dataclass(frozen=True)
class Replying:
    """Stands in for the model."""

    fact: dict[str, str]
    name: str = "written"

    def ask(self, instructions: str, material: str, reply: type[Reply]) -> Reply:
        return reply.model_validate({"facts": [self.fact]})


def quote_of(row: dict[str, Any], message: str) -> str:
    quote: str = row.get("quote") or " ... ".join(message[start:end] for start, end in row["spans"])
    return quote.replace(*row["respelled"]) if "respelled" in row else quote


def window(conversation: Conversation, quoted: int) -> list[Line]:
    """The messages that `observe` would read, as far as the answer to the quoted one."""
    messages = conversation.messages[: quoted + 2][-_WINDOW:]
    return [
        Line(
            message["role"],
            message["content"],
            datetime.fromisoformat(message.get("at") or _UNDATED),
            message.get("name"),
            is_new=index >= len(messages) - _NEW,
        )
        for index, message in enumerate(messages)
    ]


def checked(row: dict[str, Any], conversation: Conversation) -> Findings:
    quote = quote_of(row, conversation.messages[row["message"]]["content"])
    model = Replying({"quote": quote, "text": row["text"], "type": row["type"]})
    return observe(
        model, window(conversation, row["message"]), [], UTC, partial(embed_locally, DEFAULT_EMBEDDER)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["tuning", "held_out"], default="held_out")
    parser.add_argument("--mistakes", action="store_true", help="also print each fact that is misjudged")
    arguments = parser.parse_args()
    by_id = {each.id: each for each in conversations(arguments.folder)}
    passed: dict[str, list[bool]] = {}
    for row in map(json.loads, (_DATA / f"replies_{arguments.part}.jsonl").read_bytes().splitlines()):
        found = checked(row, by_id[row["conversation"]])
        passes = row["text"] in [draft.text for draft in found.facts]
        passed.setdefault(row.get("fault", "none"), []).append(passes)
        if arguments.mistakes and passes == ("fault" in row):
            print(row.get("fault", "good"), row["text"], *(each.reason for each in found.refused), sep=": ")
    print_table(("Fault", "Passed as written"), [(fault, share(flags)) for fault, flags in passed.items()])


if __name__ == "__main__":
    main()

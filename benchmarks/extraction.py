"""Precision and recall of extraction with no language model.

    python -m benchmarks.extraction [STATEMENTS.jsonl] [--no-embedder] [--mistakes]

A line is {"text", "keep", "key", "lang"}. Each goes through `rules.extract` as a user's only message.
It is right if it was to be kept and a fact holds its key. With no file, our own held-out examples are used.
"""

import argparse
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from engram.domain.vectors import Encode
from engram.inference.embed.local import english_encoder
from engram.understanding.facts import rules
from engram.understanding.types import Line
from training.statement_examples import Message, messages


@dataclass(frozen=True)
class Judged:
    message: Message
    facts: list[str]

    @property
    def is_found(self) -> bool:
        keys = [key.casefold() for key in self.message.keys]
        return any(key in fact.casefold() for key in keys for fact in self.facts)


def load(path: Path) -> list[Message]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    return [
        Message(row["text"], [row.get("key") or ""] if row["keep"] else [], row.get("lang", "en") == "en")
        for row in rows
    ]


def judge(message: Message, encode: Encode | None) -> Judged:
    findings = rules.extract([Line("user", message.text, datetime.now(UTC))], encode, UTC)
    return Judged(message, [fact.text for fact in findings.facts])


def scores(judged: list[Judged]) -> str:
    right = sum(one.is_found for one in judged)
    wholes = {
        "precision": sum(bool(one.facts) for one in judged),
        "recall": sum(bool(one.message.keys) for one in judged),
    }
    return ", ".join(
        f"{name} {right / whole:.2f} ({right}/{whole})" if whole else f"no {name}"
        for name, whole in wholes.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("statements", type=Path, nargs="?")
    parser.add_argument("--no-embedder", action="store_true", help="as when the model cannot be downloaded")
    parser.add_argument("--mistakes", action="store_true", help="also print the lines judged wrongly")
    arguments = parser.parse_args()
    encode = None if arguments.no_embedder else english_encoder()
    lines = load(arguments.statements) if arguments.statements else messages("held_out")
    judged = [judge(message, encode) for message in lines]
    for name, english in (("English", True), ("Other languages", False)):
        some = [one for one in judged if one.message.is_english == english]
        print(f"{name}, {len(some)} lines: {scores(some)}")
    for one in judged:
        if arguments.mistakes and (one.facts or one.message.keys) and not one.is_found:
            print(f"{'missed' if one.message.keys else 'junk'}: {one.message.text!r} gave {one.facts}")


if __name__ == "__main__":
    main()

"""Precision and recall of extraction with no language model, on model-written messages.

    python -m benchmarks.extraction [STATEMENTS.jsonl] [--mistakes]

A line is {"text", "keep", "key", "lang"}. Each goes through `rules.extract` as a user's only message.
It is right if it was to be kept and a fact holds its key. With no file, the project's held-out examples
are used, and a fact must come from the marked words.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from engram.understanding.facts import rules
from engram.understanding.types import Line
from training.classifier.examples import WRITTEN, Example, written


@dataclass(frozen=True)
class Judged:
    text: str
    is_lasting: bool
    facts: list[str]
    is_found: bool


def quotes(text: str, previous: str = "") -> list[str]:
    now = datetime.now(UTC)
    lines = [*([Line("assistant", previous, now)] if previous else []), Line("user", text, now)]
    return [fact.quote for fact in rules.extract(lines, UTC).facts]


def judge(example: Example) -> Judged:
    facts = quotes(example.text, example.context.previous)
    marked = [span.of(example.text) for span, _ in example.marks]
    is_found = any(fact in words or words in fact for fact in facts for words in marked)
    return Judged(example.text, bool(marked), facts, is_found)


def held_out() -> dict[str, list[Judged]]:
    paths = sorted((WRITTEN / "held_out").glob("*.txt"))
    return {path.stem: [judge(example) for example in written([path])] for path in paths}


def from_file(path: Path) -> dict[str, list[Judged]]:
    judged = defaultdict(list)
    for row in map(json.loads, path.read_bytes().splitlines()):
        facts = quotes(row["text"])
        is_found = row["keep"] and any((row["key"] or "").casefold() in fact.casefold() for fact in facts)
        name = "English" if row.get("lang", "en") == "en" else "Other languages"
        judged[name].append(Judged(row["text"], row["keep"], facts, is_found))
    return judged


def scores(judged: list[Judged]) -> str:
    right = sum(one.is_found for one in judged)
    wholes = {
        "precision": sum(bool(one.facts) for one in judged),
        "recall": sum(one.is_lasting for one in judged),
    }
    return ", ".join(
        f"{name} {right / whole:.2f} ({right}/{whole})" if whole else f"no {name}"
        for name, whole in wholes.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("statements", type=Path, nargs="?")
    parser.add_argument("--mistakes", action="store_true", help="also print the lines judged wrongly")
    arguments = parser.parse_args()
    for name, judged in (from_file(arguments.statements) if arguments.statements else held_out()).items():
        print(f"{name}, {len(judged)} lines: {scores(judged)}")
        for one in judged if arguments.mistakes else ():
            if (one.facts or one.is_lasting) and not one.is_found:
                print(f"  {'missed' if one.is_lasting else 'junk'}: {one.text!r} gave {one.facts}")


if __name__ == "__main__":
    main()

"""Precision and recall of noticing corrections with no language model, and how often their values are told.

    python -m benchmarks.corrections [REPLIES.jsonl] [--no-encoder] [--mistakes]

A line is {"assistant", "text", "correction", "wrong", "right", "lang"}. Without a file, the held-out
examples in training/data are used.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

from engram.embed.local import english_encoder
from engram.embed.types import Encode
from engram.extract.prompts.support import language
from engram.learn.corrections import is_correction
from engram.learn.corrections.reading import read_correction
from training.correction_examples import HELD_OUT, Example, read_examples


@dataclass(frozen=True)
class Judged:
    example: Example
    noticed: bool
    """A fact would be stored."""
    statement: str
    wrong: str


def read(path: Path) -> list[tuple[Example, bool]]:
    """Each example, and whether it is in English."""
    if path.suffix != ".jsonl":
        return [
            (each, language(f"{each.assistant} {each.text}") in ("en", None)) for each in read_examples(path)
        ]
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    return [
        (
            Example(
                row["assistant"],
                row["text"],
                row["correction"],
                row.get("wrong") or "",
                row.get("right") or "",
            ),
            row.get("lang", "en") == "en",
        )
        for row in rows
    ]


def judge(example: Example, encode: Encode | None) -> Judged:
    noticed = is_correction(example.text, example.assistant, encode)
    found = read_correction(example.text, example.assistant, encode) if noticed else None
    return (
        Judged(example, True, found.statement, found.wrong or "") if found else Judged(example, False, "", "")
    )


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.2f} ({sum(flags)}/{len(flags)})" if flags else "none"


def report(judged: list[Judged]) -> None:
    hits = [each for each in judged if each.noticed and each.example.correction]
    recall = share([each.noticed for each in judged if each.example.correction])
    precision = share([each.example.correction for each in judged if each.noticed])
    print(f"  precision {precision}, recall {recall}")
    rights = [each.example.right.lower() in each.statement.lower() for each in hits if each.example.right]
    print(f"  of those noticed, the fact holds the right value: {share(rights)}")
    named = [(each.wrong.lower(), each.example.wrong.lower()) for each in hits if each.example.wrong]
    told = [ours in theirs or theirs in ours for ours, theirs in named if ours]
    print(f"  a wrong value is named: {share([bool(ours) for ours, _ in named])}, rightly: {share(told)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("replies", type=Path, nargs="?", default=HELD_OUT)
    parser.add_argument("--no-encoder", action="store_true", help="as when the embedding model is missing")
    parser.add_argument("--mistakes", action="store_true", help="also print the replies judged wrongly")
    arguments = parser.parse_args()
    encode = None if arguments.no_encoder else english_encoder()
    judged = [(judge(example, encode), english) for example, english in read(arguments.replies)]
    for name, wanted in (("English", True), ("Other languages", False)):
        some = [each for each, english in judged if english == wanted]
        print(f"{name}, {len(some)} replies")
        report(some)
    for each, _ in judged:
        if arguments.mistakes and each.noticed != each.example.correction:
            print(f"{'false' if each.noticed else 'missed'}: {each.example.assistant} | {each.example.text}")


if __name__ == "__main__":
    main()

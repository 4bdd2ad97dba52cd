"""Precision and recall of noticing corrections with no language model, and how often their values are told.

    python -m benchmarks.corrections [REPLIES.jsonl] [--mistakes]

A line is {"assistant", "text", "correction", "wrong", "right", "lang"}. Without a file, the held-out
examples in training/data are used. Each is sent as a turn of a user of its own, and the hooks run in
this process.
"""

import argparse
import json
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from engram.inference.embed.local import english_encoder
from engram.storage.lance import where
from engram.text.grounding import language
from engram.understanding.corrections import CORRECTION
from tests.support.world import World
from training.correction_examples import HELD_OUT, Example, read_examples


@dataclass(frozen=True)
class Judged:
    example: Example
    noticed: bool
    """A correction was stored."""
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


def judge(examples: list[Example]) -> list[Judged]:
    english_encoder()  # Waits for the download, which the product does not.
    with TemporaryDirectory() as folder, closing(World(Path(folder))) as world:
        for number, example in enumerate(examples):
            said = (("assistant", example.assistant), ("user", example.text))
            messages = [{"role": role, "content": text} for role, text in said if text]
            world.send("turn", {"id": f"session-{number}", "user": str(number)}, messages=messages)
        world.settle()
        stored = world.engine.memories.select(where.has_any("tags", [CORRECTION]))
    facts = {fact.scope: fact for fact in stored}
    return [
        Judged(example, True, fact.text, fact.wrong or "")
        if (fact := facts.get(f"user:{number}"))
        else Judged(example, False, "", "")
        for number, example in enumerate(examples)
    ]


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
    parser.add_argument("--mistakes", action="store_true", help="also print the replies judged wrongly")
    arguments = parser.parse_args()
    rows = read(arguments.replies)
    results = judge([example for example, _ in rows])
    judged = [(each, english) for each, (_, english) in zip(results, rows, strict=True)]
    for name, wanted in (("English", True), ("Other languages", False)):
        some = [each for each, english in judged if english == wanted]
        print(f"{name}, {len(some)} replies")
        report(some)
    for each, _ in judged:
        if arguments.mistakes and each.noticed != each.example.correction:
            print(f"{'false' if each.noticed else 'missed'}: {each.example.assistant} | {each.example.text}")


if __name__ == "__main__":
    main()

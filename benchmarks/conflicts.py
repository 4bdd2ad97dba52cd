"""Precision and recall of telling conflicts and duplicates apart with no language model.

    python -m benchmarks.conflicts [PAIRS.jsonl] [--mistakes]

A line is {"a", "b", "label": "conflict" | "duplicate" | "compatible", "lang"}.
The exit status is 1 if a pair that is no duplicate would be merged.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

from engram.embed.local import english_encoder
from engram.learn.conflicts import compare

HELD_OUT = Path(__file__).parent / "data" / "conflicts_held_out.jsonl"


@dataclass(frozen=True)
class Judged:
    a: str
    b: str
    label: str
    verdict: str
    english: bool


def judge(path: Path) -> list[Judged]:
    encode = english_encoder()
    pairs = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    return [
        Judged(p["a"], p["b"], p["label"], compare(p["a"], p["b"], encode), p.get("lang", "en") == "en")
        for p in pairs
    ]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "none"


def scores(pairs: list[Judged], label: str) -> str:
    right = sum(pair.label == pair.verdict == label for pair in pairs)
    precision = _share(right, sum(pair.verdict == label for pair in pairs))
    return f"precision {precision}, recall {_share(right, sum(pair.label == label for pair in pairs))}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path, nargs="?", default=HELD_OUT)
    parser.add_argument("--mistakes", action="store_true", help="also print the pairs judged wrongly")
    arguments = parser.parse_args()
    judged = judge(arguments.pairs)
    for name, english in (("English", True), ("Other languages", False)):
        pairs = [pair for pair in judged if pair.english == english]
        print(f"{name}, {len(pairs)} pairs")
        for label in ("conflict", "duplicate"):
            print(f"  {label}: {scores(pairs, label)}")
    merged = sum(pair.verdict == "duplicate" != pair.label for pair in judged)
    print(f"Wrongly merged, in any language: {merged}")
    for pair in judged:
        if arguments.mistakes and pair.verdict != pair.label:
            print(f"{pair.label} taken for {pair.verdict}: {pair.a} | {pair.b}")
    return 1 if merged else 0


if __name__ == "__main__":
    raise SystemExit(main())

"""Precision and recall of telling conflicts and duplicates apart with no language model.

    python -m benchmarks.conflicts [PAIRS.jsonl] [--stored] [--mistakes]

A line is {"a", "b", "label": "conflict" | "duplicate" | "compatible", "lang"}.
Pairs are judged as the hook judges a rival. With --stored, which is much slower, each is posted to the API
for a user of its own, the hooks run in this process, and the listed conflicts are counted.
The exit status is 1 if a pair that is no duplicate would be merged.
"""

import argparse
import json
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from engram.domain.vectors import Encode
from engram.hooks.detect_conflicts import CLOSE_COSINE
from engram.inference.embed.local import english_encoder
from engram.understanding.conflicts import compare
from tests.support.world import World

HELD_OUT = Path(__file__).parent / "data" / "conflicts_held_out.jsonl"


@dataclass(frozen=True)
class Judged:
    a: str
    b: str
    label: str
    verdict: str
    english: bool


def judge(path: Path, *, stored: bool = False) -> list[Judged]:
    encode = english_encoder()
    pairs = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    verdicts = _through_the_api(pairs) if stored else [_compared(p["a"], p["b"], encode) for p in pairs]
    return [
        Judged(pair["a"], pair["b"], pair["label"], verdict, pair.get("lang", "en") == "en")
        for pair, verdict in zip(pairs, verdicts, strict=True)
    ]


def _compared(a: str, b: str, encode: Encode) -> str:
    one, other = encode([a, b])
    return compare(a, b, encode, closely=float(one @ other) >= CLOSE_COSINE)


def _through_the_api(pairs: list[dict[str, str]]) -> list[str]:
    users = {f"user-{number}": pair for number, pair in enumerate(pairs)}
    with TemporaryDirectory() as folder, closing(World(Path(folder))) as world:
        for side in "ab":
            for user, pair in users.items():
                world.remember(pair[side], {"id": f"{user}-{side}", "user": user})
        world.settle()
        return [_verdict(world, user) for user in users]


def _verdict(world: World, user: str) -> str:
    if world.get("/v1/conflicts", user=user)["results"]:
        return "conflict"
    if world.facts(user=user, status="superseded"):
        return "replaced"  # A name, language or style, which raises no question.
    return "duplicate" if len(world.facts(user=user)) == 1 else "compatible"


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
    parser.add_argument("--stored", action="store_true", help="go through the API and the hooks")
    arguments = parser.parse_args()
    judged = judge(arguments.pairs, stored=arguments.stored)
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

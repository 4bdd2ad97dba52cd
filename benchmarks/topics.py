"""How well `learning.ignore` and `learning.keep` work with no language model.

    python -m benchmarks.topics [--tuning]

Ignoring is judged by the sentences that a topic covers. Keeping is judged by the messages that become a fact,
with the topic kept and without. A wrong one is a sentence of "none", tried under every topic.
"""

import argparse
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from engram.inference.embed.local import english_encoder
from engram.understanding.facts.kept import with_kept
from engram.understanding.facts.rules import extract
from engram.understanding.topics import Topic
from engram.understanding.types import Line

_FILE = Path(__file__).parent / "data" / "topics.txt"


def _sentences(*, tuning: bool) -> dict[str, list[str]]:
    groups = (part.split("]\n") for part in _FILE.read_text().split("\n[")[1:])
    return {name: lines.splitlines()[0 if tuning else 1 :: 2] for name, lines in groups}


def _is_learned(sentence: str, kept: str | None) -> bool:
    lines = [Line("user", sentence, datetime.now(UTC))]
    topics = [Topic(kept)] if kept else []
    return bool(with_kept(extract(lines, UTC), lines, topics, english_encoder(), UTC).facts)


def _share(results: Iterable[bool]) -> str:
    found = list(results)
    return f"{sum(found)} of {len(found)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the half that chose the thresholds")
    groups, encode = _sentences(tuning=parser.parse_args().tuning), english_encoder()
    others = groups.pop("none")
    for name, sentences in groups.items():
        print(f"  {name}: {_share(Topic(name).covers(each, encode) for each in sentences)}")
    on = [(name, each) for name, sentences in groups.items() for each in sentences]
    off = [(name, each) for name in groups for each in others]
    for label, pairs in (("on the topic", on), ("off it", off)):
        print(f"ignored, {label}: {_share(Topic(name).covers(each, encode) for name, each in pairs)}")
    print(f"learned, on the topic: {_share(_is_learned(each, None) for _, each in on)}")
    print(f"learned, on a kept topic: {_share(_is_learned(each, name) for name, each in on)}")
    missed = {each for each in others if not _is_learned(each, None)}
    gained = (each in missed and _is_learned(each, name) for name, each in off)
    print(f"learned, off it, only because it is kept: {_share(gained)}")


if __name__ == "__main__":
    main()

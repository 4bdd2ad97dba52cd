"""Which words can answer the same question."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path


def same_sort(one: str, other: str) -> bool:
    """Both in lower case. An embedding cannot tell a rival (cello, violin) from a companion (dog, vet)."""
    return bool(sorts_of(one) & sorts_of(other))


def sorts_of(word: str) -> set[str]:
    return _sorts().get(word) or _sorts().get(word.removesuffix("s"), set())


@cache
def _sorts() -> dict[str, set[str]]:
    listing = Path(__file__).with_name("sorts.txt").read_text(encoding="utf-8").replace("\n ", " ")
    sorts = defaultdict(set)
    for sort, words in re.findall(r"(?m)^(\w[\w ]*): (.*)", listing):
        for word in words.split():
            sorts[word].add(sort)
    return dict(sorts)

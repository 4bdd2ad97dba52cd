"""Categories of words that are alternatives to each other, such as musical instruments."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path


def same_sort(one: str, other: str) -> bool:
    """Whether two lower-case words share a category.

    An embedding cannot tell alternatives (cello, violin) from related words (dog, vet).
    """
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

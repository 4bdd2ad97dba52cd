"""Categories of words that are alternatives to each other, such as musical instruments."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path


def same_category(one: str, other: str) -> bool:
    """Whether two lower-case words share a category.

    An embedding cannot tell alternatives (cello, violin) from related words (dog, vet).
    """
    return bool(categories_of(one) & categories_of(other))


def categories_of(word: str) -> set[str]:
    return _categories().get(word) or _categories().get(word.removesuffix("s"), set())


@cache
def _categories() -> dict[str, set[str]]:
    listing = Path(__file__).with_name("categories.txt").read_text(encoding="utf-8").replace("\n ", " ")
    categories = defaultdict(set)
    for category, words in re.findall(r"(?m)^(\w[\w ]*): (.*)", listing):
        for word in words.split():
            categories[word].add(category)
    return dict(categories)

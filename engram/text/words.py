"""Everyday English words. A capital at the start of a sentence does not make one a name."""

from functools import cache
from importlib.resources import files

_ENDINGS = {
    "s": "",
    "es": "",
    "ies": "y",
    "ed": "",
    "d": "",
    "ing": "",
    "ly": "",
    "er": "",
    "ers": "",
    "able": "",
}


@cache
def common_words() -> frozenset[str]:
    lines = files("engram.text").joinpath("common_words.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def is_common_word(word: str) -> bool:
    word, words = word.lower(), common_words()
    if word in words:
        return True
    for ending, replacement in _ENDINGS.items():
        stem = word.removesuffix(ending)
        # Short stems would turn Ines into "in" and James into "jam".
        if stem != word and len(stem) > 3:
            is_verb_form = ending in ("ing", "ed")
            if stem + replacement in words or (is_verb_form and (stem + "e" in words or stem[:-1] in words)):
                return True
    return False

"""The tokeniser. docs/languages.md lists the few others, which stored data or fitted weights hold fixed."""

import re

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, Lao, kana, Han and Hangul, for use in a character class."""

_WORD = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+")
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")


def split_words(text: str) -> list[str]:
    """Runs of letters, digits and underscores, as written. A run in a script without spaces is one word."""
    return _WORD.findall(text)


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_LETTER.match(word))

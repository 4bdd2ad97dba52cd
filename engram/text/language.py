"""Telling a message in another language from English, code and logs."""

import re

from engram.text.terms import terms
from engram.text.words import is_common_word

_READ_CHARS = 1_000
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_CODE_LINE = re.compile(r"^(?:\s{2}|\t|[$>#])|[{}=<>|\\_]|\w\(|;\s*$|\s--?[a-z]")
_WORD = re.compile(r"""(?<!\S)[("'“«„¿¡]*([^\W\d_]+)[)"'”».,:;!?]*(?!\S)""")
_NOT_LATIN = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]+")
_FEWEST_WORDS = 3
_SHORTEST_WORD = 3
"""Shorter words are spelled alike in many languages."""
_FOREIGN_SHARE = 0.5


def is_foreign(message: str) -> bool | None:
    """Whether most of its prose is not English. None if it has too little prose to tell."""
    text = _CODE.sub(" ", message[:_READ_CHARS])
    prose = "\n".join(line for line in text.splitlines() if not _CODE_LINE.search(line))
    words = {word for word in _WORD.findall(prose) if len(word) >= _SHORTEST_WORD}
    english = sum(map(is_common_word, words))
    # A capitalised word may be a name in any language.
    foreign = sum(word.islower() and not is_common_word(word) for word in words if not _NOT_LATIN.match(word))
    foreign += len(set(terms(" ".join(_NOT_LATIN.findall(text)))))
    if english + foreign < _FEWEST_WORDS:
        return None
    return foreign >= _FEWEST_WORDS and foreign > _FOREIGN_SHARE * (english + foreign)

"""The tokeniser and the sentence cutting that forgetting uses."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

from engram.text.sentences import Span, split_sentences

Finder = Callable[[str], Iterable[Span]]
"""Gives the places in a text that are to go."""

# In scripts without spaces each character is a word. Stored digests depend on this: it must not change.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+(?:\+\+|#(?!\w))?")


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def words(text: str) -> list[str]:
    return [fold(word) for word in _WORD.findall(text)]


def word_spans(text: str) -> list[Span]:
    """One for each of `words(text)`."""
    return [Span(*match.span()) for match in _WORD.finditer(text)]


def sentences(text: str) -> list[str]:
    return [span.of(text) for span in split_sentences(text)]


def cut(text: str, find: Finder) -> str:
    """`text` without the sentences that `find` points into. The very same text if there are none."""
    # Closing a gap can bring two halves of a phrase together, hence the loop.
    while places := sorted(find(text)):
        kept, position = [], 0
        for start, end in _widened(text, places):
            kept.append(text[position:start])
            position = max(position, end)
        text = "".join([*kept, text[position:]]).strip()
        if not _WORD.search(text):
            return ""
    return text


def _widened(text: str, places: list[Span]) -> Iterator[Span]:
    """Each place as whole sentences, and as whole lines where only a bullet would be left."""
    remaining = split_sentences(text)
    sentence = next(remaining, None)
    for start, end in places:
        while sentence and sentence.start < end:
            if sentence.end > start:
                start, end = min(start, sentence.start), max(end, sentence.end)
            sentence = next(remaining, None)
        while text[end : end + 1] in (" ", "\t", "\r"):
            end += 1
        line_start = text.rfind("\n", 0, start) + 1
        if text[end : end + 1] in ("\n", "") and not any(map(str.isalpha, text[line_start:start])):
            start, end = line_start, end + 1
        yield Span(start, end)

"""The names in a model's sentence that its source does not have in any spelling."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from itertools import pairwise, takewhile

from engram.text.figures import calendar_value
from engram.text.languages import regex, word_set
from engram.text.terms import STOP_WORDS, terms
from engram.text.tokens import UNSPACED
from engram.text.words import common_words, is_common_word

_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+")
_CODE = re.compile(r"`[^`]+`|(?<![\w/])(?:[./~]|--)[a-z]\S*|[\w/-]+[._][a-z]{2}[\w./-]*", re.ASCII)
_TITLE = re.compile(r"[A-Z][a-z]+(?: (?:of |and )?[A-Z][a-z]+)+")
_OF_A_PERSON = regex("<checks.of_a_person>")
_OF_A_VERB = regex("<checks.of_a_verb>")
_BEFORE_A_TOOL = regex(r"\b<checks.before_a_tool>$")
_NOT_NAMES = word_set("checks.not_names") | word_set("words.common") | word_set("words.reporting")
_PREFIXES, _SUFFIXES = word_set("checks.prefixes"), word_set("checks.suffixes")
_TYPO = 0.85
_SHORTEST_MISSPELT = 6


def missing_names(claim: str, source: str, *, is_english: bool, any_case: bool = False) -> list[str]:
    """`any_case` also takes a word that English lacks for a name, as tools are often written."""
    names = list(_names(claim, is_english, any_case and is_english))
    if not names:
        return []
    said = [_folded(word) for word in _WORD.findall(source)]
    known = {*said, *(one + other for one, other in pairwise(said))}
    known |= {
        _folded(word)
        for title in _TITLE.findall(claim)
        for words in _runs(title.split())
        if re.search(rf"\b{''.join(word[0] for word in words if word[0].isupper())}\b", source)
        for word in words
    }
    return [name for name in names if _folded(name) not in known and not _is_form_of(name, said)]


def _names(claim: str, is_english: bool, any_case: bool) -> Iterator[str]:
    code = [match.span() for match in _CODE.finditer(claim)]
    for match in _WORD.finditer(claim):
        word, (start, end) = match[0], match.span()
        if len(word) < 2 or word.lower() in _NOT_NAMES or calendar_value(word):
            continue
        before = claim[:start].rstrip(" \"'“‘(*-")
        if word[1:] != word[1:].lower() or any(first <= start < last for first, last in code):
            is_name = True
        elif not word[0].isupper():
            is_used = _BEFORE_A_TOOL.search(before) and not claim.startswith("-", end)
            is_name = any_case and len(word) > 3 and bool(is_used) and not _is_english(word)
        elif before and before[-1] not in ".!?:;\n":
            is_name = True
        else:
            is_unknown = is_english and not (_is_english(word.lower()) or _OF_A_VERB.match(claim, end))
            is_name = is_unknown or bool(_OF_A_PERSON.match(claim, end))
        if is_name:
            yield word


@cache
def _english_terms() -> frozenset[str]:
    return frozenset(terms(" ".join(common_words())))


def _is_english(word: str) -> bool:
    if not _english_terms().isdisjoint(terms(word)):
        return True
    roots = {word, *(word.removeprefix(prefix) for prefix in _PREFIXES)}
    roots |= {root.removesuffix(suffix) for root in roots for suffix in _SUFFIXES}
    roots |= {spelt for root in roots for spelt in (f"{root}e", f"{root}y", root.replace("our", "or"))}
    if is_common_word(word) or any(len(root) > 3 and is_common_word(root) for root in roots):
        return True
    return any(is_common_word(word[:at]) and is_common_word(word[at:]) for at in range(3, len(word) - 2))


def _runs(words: list[str]) -> list[list[str]]:
    return [words[start:end] for start in range(len(words)) for end in range(start + 2, len(words) + 1)]


def _is_form_of(name: str, said: list[str]) -> bool:
    """Initials, an inflection, a longer or shorter form, or the same word with a slip of the finger."""
    word = _folded(name)
    if name.removesuffix("s").isupper():
        letters = _folded(name.removesuffix("s"))
        ways = (said, [each for each in said if each not in STOP_WORDS])
        if any(letters in way or letters in "".join(each[0] for each in way) for way in ways):
            return True
    alike = sorted({each for each in said if each[0] == word[0]})
    for each in alike:
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(word, each, strict=False))))
        longer = max(len(word), len(each))
        is_short_for = shared == len(word) >= 3 and not _is_english(each)
        is_cut = shared == min(len(word), len(each)) >= max(5, 0.7 * longer)
        is_inflected = not word.isascii() and shared >= max(3, longer - 2)
        if is_short_for or is_cut or is_inflected or (shared >= 3 and terms(each) == terms(word)):
            return True
    return len(word) >= _SHORTEST_MISSPELT and bool(get_close_matches(word, alike, 1, _TYPO))


def _folded(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word)).casefold() or word

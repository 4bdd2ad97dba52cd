"""Telling "call me Sam" from "call me tomorrow", and "I'm Sam" from "I'm Swedish"."""

import re

from engram.text.dates import WEEKDAYS
from engram.text.languages import phrase, word_set
from engram.text.words import is_common_word

_GROUP_NAME = phrase(r"(?:<names.languages>|<names.groups>|\w{3,}ist)$")
_NOT_A_NAME = word_set("names.not_names") | (WEEKDAYS.keys() - word_set("dates.also_names"))
_WORD_NAMES = word_set("names.everyday_words")
_FAMILIAR = _WORD_NAMES | word_set("names.familiar")
_FUNCTION_WORD = phrase("<names.function_words>$")
_WORD = r"[^\W\d_][\w.\x27-]*"
_NAME = rf"[\"\x27“*]*(?P<name>{_WORD}(?: {_WORD}){{0,3}}?)[\"\x27”*]*"
_END = r"(?: <names.after_name>)*\??$"
_GIVES_NAME = phrase(rf"(?:<names.softener> ){{0,3}}<names.call_me> {_NAME}{_END}")
_IS_NAME = phrase(rf"{_NAME}<names.is_my_name>$")
_INDIRECT = [
    phrase(rf"<names.by_nickname> {_NAME}{_END}"),
    phrase(
        rf"<names.dont_call_me> {_WORD}(?: {_WORD})?(?: <names.anymore>)?[,;.] <names.rather>(?: just)? "
        rf"{_NAME}{_END}"
    ),
    phrase(rf"(?:{_WORD}, (?:but |or )?)?(?:just )?{_NAME} <names.for_short>$"),
    phrase(rf"{_NAME} <names.is_what_to_call>{_END}"),
]
_SUFFICES = phrase(rf"(?P<just><names.just> )?{_NAME} <names.is_enough>{_END}")
_INTRODUCES = phrase(rf"<names.i_am> {_NAME}{_END}")
_ANNOUNCES = phrase(rf"<names.this_is> {_NAME}{_END}")
_IS_HERE = phrase(rf"(?:just )?{_NAME} <names.is_here>$")
_GREETS = phrase(r"\b<names.greeting>\b")
_PRESENTS = phrase(r"\b<names.introducing>\b")
_TERSE = phrase(rf"(?:<names.before_answer> )?{_NAME}{_END}")
_UNSPACED = phrase("<names.unspaced>")


def states_name(words: str) -> bool:
    """Whether a clause gives the speaker's name, and nothing else."""
    if match := _GIVES_NAME.match(words) or _IS_NAME.match(words):
        return _could_be_name(match["name"], is_expected="name" in words[: match.start("name")].lower())
    if match := _INTRODUCES.match(words):
        parts = match["name"].split()
        is_written_as_name = all(part[0].isupper() and not part.isupper() for part in parts)
        return (
            (is_written_as_name or match["name"] in _FAMILIAR - _WORD_NAMES)
            and _could_be_name(match["name"], is_expected=False)
            and (parts[0].lower() in _WORD_NAMES or not is_common_word(parts[0]))
            and not any(_GROUP_NAME.match(part) for part in parts)
        )
    return bool(_UNSPACED.match(words))


def indirect_name(words: str) -> str | None:
    """The name in "use my nickname, Bo" or "don't call me Robert, it's Rob"."""
    match = next(filter(None, (wording.match(words) for wording in _INDIRECT)), None)
    return match["name"] if match and _could_be_name(match["name"], is_expected=False) else None


def sufficient_name(words: str, asked: str, *, follows_name: bool) -> str | None:
    """The name in "just Sam is fine". `asked` may have called them Samuel, or have offered Postgres."""
    if not (match := _SUFFICES.match(words)) or not _is_only_a_name(name := match["name"]):
        return None
    is_familiar = name.lower() in _FAMILIAR
    if follows_name:
        return name if is_familiar or name.istitle() else None
    shortens = re.search(rf"(?:[Hh]i|[Hh]ello|,) {re.escape(name.title())}[a-z]+[.!,]", asked)
    return name if match["just"] and (shortens or (is_familiar and "?" not in asked)) else None


def greets_with_name(around: str, words: str, other_entries: int) -> bool:
    """Whether a clause gives a name that only a greeting or other preferences confirm."""
    match = _ANNOUNCES.match(words) or _IS_HERE.match(words) or _INTRODUCES.match(words)
    # A name alone, as in "Sam. English. Short answers. Ask first."
    if not match and other_entries > 2 and words.istitle():
        match = _TERSE.match(words)
    if not match:
        return False
    parts = match["name"].split()
    if not _is_only_a_name(match["name"]):
        return False
    signs = other_entries + bool(_GREETS.search(around)) + 2 * bool(_PRESENTS.search(around))
    if all(part.istitle() for part in parts):
        return signs > 0
    # In lower case, "aku mager" and "im hungover" look just like a name.
    return signs > 1 and len(parts) == 1 and not parts[0].endswith(("ed", "ing"))


def answered_name(answer: str, *, is_all: bool) -> str | None:
    """The name in an answer to "What should I call you?". `is_all`: nothing else was asked or said."""
    if not (match := _TERSE.match(answer)) or answer.endswith("?"):
        return None
    name = match["name"]
    return name if (_could_be_name(name, is_expected=False) if is_all else _is_only_a_name(name)) else None


def _is_only_a_name(name: str) -> bool:
    return _could_be_name(name, is_expected=False) and not any(
        _GROUP_NAME.match(part) or (is_common_word(part) and part.lower() not in _WORD_NAMES)
        for part in name.split()
    )


def _could_be_name(name: str, *, is_expected: bool) -> bool:
    parts = name.split()
    if any(part.lower() in _NOT_A_NAME or (len(part) > 1 and _FUNCTION_WORD.match(part)) for part in parts):
        return False
    lower_case = [part for part in parts if part.islower()]
    if len(parts) == 1 and is_expected:
        return not (lower_case and name.endswith(("ed", "ing", "ong")) and is_common_word(name))
    return len(lower_case) <= 2 and all(
        part in _WORD_NAMES or not is_common_word(part) for part in lower_case
    )

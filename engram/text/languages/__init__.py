"""The words and phrases of each language, read from the TOML files in this folder.

A key such as `dates.months` names the same thing in every file, and `en.toml` has every key. People mix
languages within a sentence, so a key stands for the entries of all the files together.
"""

import re
import tomllib
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from typing import Any

from engram.text.sentences import pattern

ENGLISH = "en"
_REFERENCE = re.compile(r"<([a-z_]+\.[a-z_]+)>")


@cache
def _languages() -> dict[str, dict[str, Any]]:
    """The entries of each language by key, English first."""
    languages: dict[str, dict[str, Any]] = {ENGLISH: {}}
    for file in sorted(files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            sections = tomllib.loads(file.read_text(encoding="utf-8"))
            entries = {f"{name}.{key}": value for name in sections for key, value in sections[name].items()}
            languages[file.name.removesuffix(".toml")] = entries
    for code, entries in languages.items():
        if unknown := entries.keys() - languages[ENGLISH].keys():
            raise ValueError(f"{code}.toml has the unknown key {min(unknown)}. Use the keys of en.toml.")
    return languages


def by_language(key: str, only: Collection[str] | None = None) -> dict[str, Any]:
    """The entry of each language that has one, as it is written."""
    if key not in _languages()[ENGLISH]:
        raise ValueError(f"No language has the key {key}. Use the keys of en.toml.")
    return {
        code: entries[key]
        for code, entries in _languages().items()
        if key in entries and (only is None or code in only)
    }


def known_keys(prefix: str = "") -> list[str]:
    """The keys that start with `prefix`, without it."""
    return [key.removeprefix(prefix) for key in _languages()[ENGLISH] if key.startswith(prefix)]


def word_set(key: str) -> frozenset[str]:
    """The words of an entry that is a string, in all languages."""
    return frozenset(" ".join(by_language(key).values()).split())


def meanings(key: str) -> dict[str, Any]:
    """The tables of all languages as one. English wins where two disagree."""
    tables = reversed(by_language(key).values())
    return {phrase: meaning for table in tables for phrase, meaning in table.items()}


def numbered(key: str, first: int) -> dict[str, int]:
    """The number of each name in an ordered list, such as `["january|jan", "february|feb"]`."""
    return {
        name: number
        for entry in reversed(by_language(key).values())
        for number, names in enumerate(entry, first)
        for name in names.split("|")
    }


def expand(source: str, only: Collection[str] | None = None) -> str:
    """A regular expression with each `<section.key>` replaced by a group that matches any of its entries."""

    def group(reference: re.Match[str]) -> str:
        choices = [choice for entry in by_language(reference[1], only).values() for choice in _choices(entry)]
        return f"(?:{expand('|'.join(choices), only)})" if choices else "(?!)"

    return _REFERENCE.sub(group, source)


def _choices(entry: str | list[str] | dict[str, Any]) -> list[str]:
    if isinstance(entry, list):
        return [re.sub(r"\n *", "", choice) for choice in entry]
    phrases = entry.split() if isinstance(entry, str) else entry
    return [re.escape(phrase) for phrase in sorted(phrases, key=len, reverse=True)]


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """Compiles `source` with its references expanded."""
    return re.compile(expand(source), flags)


def phrase(source: str) -> re.Pattern[str]:
    """Like `regex`, but case does not count and an apostrophe may be left out."""
    return pattern(expand(source))


def forms(key: str, **parts: str) -> list[str]:
    """Regular expressions for what each language puts in its own order, such as `<day> of <month>`.

    A language without the key has English's order. A form sees only its own language's words and English's,
    so that a month's name in one language can be a person's name in another.
    """
    written = by_language(key)
    found = []
    # The first form of every language comes before the second of any, since the exact ones are listed first.
    for row in zip_longest(*(written.get(code, written[ENGLISH]) for code in _languages())):
        for code, form in zip(_languages(), row, strict=True):
            if form is None:
                continue
            filled = re.sub(r"(?<!\?P)<(\w+)>", lambda name: parts[name[1]], form)
            found.append(expand(filled, (ENGLISH, code)))
    return list(dict.fromkeys(found))

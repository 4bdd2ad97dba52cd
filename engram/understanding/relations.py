"""Who "my sister" is: the texts that speak of a relation, and those that give its name."""

import re
from collections.abc import Collection, Sequence

from engram.text.languages import by_language, expand, meanings, regex, word_set
from engram.text.sentences import hide_quotations

MAY_MENTION = f"(?i){expand('<people.relation>')}"
"""A first filter, for the store."""
FOR_LIFE = word_set("people.for_life")
_OWN = [regex(form, re.I) for forms in by_language("people.own_relation").values() for form in forms]
_BEFORE_NAME = expand("<people.before_their_name>")
_NAME_BEFORE = regex("<people.after_their_name>$", re.I)
_SAME = meanings("people.same_relation")
_ONE_OF_MANY = word_set("people.one_of_many")
_NO_NAMES = word_set("names.groups") | word_set("names.languages")


def may_mention(relations: Collection[str]) -> str:
    """Like `MAY_MENTION`, for these alone."""
    words = {*relations, *(word for word, same in _SAME.items() if same in relations)}
    return f"(?i){'|'.join(map(re.escape, sorted(words)))}"


def relations_in(text: str) -> set[str]:
    """The speaker's relations that it speaks of, such as `sister`. "My friend" could be anybody."""
    return {_relation(match) for match in _mentions(text)} - _ONE_OF_MANY


def named_relations(text: str, names: Sequence[str]) -> dict[str, str]:
    """By relation, the one of `names` that the text gives it: "my sister Maya", "Maya is my sister"."""
    found = {}
    for match in _mentions(text):
        before, after = text[: match.start()], text[match.end() :]
        giving = _NAME_BEFORE.search(before[-40:])
        for name in (name for name in names if name.casefold() not in _NO_NAMES):
            follows = re.match(rf"{_BEFORE_NAME}{re.escape(name)}\b", after, re.I)
            leads = giving and before.removesuffix(giving[0]).casefold().endswith(name.casefold())
            # In "Maya is my sister's dog", Maya is no sister.
            if follows or (leads and not after.startswith(("'", "’"))):
                found[_relation(match)] = name
    return found


def _mentions(text: str) -> list[re.Match[str]]:
    plain = hide_quotations(text)
    return [match for form in _OWN for match in form.finditer(plain)]


def _relation(match: re.Match[str]) -> str:
    word = match[1].casefold()
    return str(_SAME.get(word, word))

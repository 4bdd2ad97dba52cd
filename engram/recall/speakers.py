"""A query may call a speaker by a nickname, or misspell them."""

import re
from difflib import get_close_matches

from engram.storage.lance.candidates import Sample
from engram.text.terms import terms
from engram.text.words import is_common_word

_WORD = re.compile(r"\b[^\W\d_]{3,20}\b")
_ALIKE = 0.75


def with_known_names(text: str, sample: Sample) -> str:
    """`text` with each speaker named as their messages are."""
    first_names = {name.split()[0].casefold(): name.split()[0] for name in sample.speakers if name.strip()}
    known = {term for name in sample.speakers for term in terms(name)}

    def respelled(match: re.Match[str]) -> str:
        word = match[0]
        found = terms(word) if word.istitle() else []
        if len(found) != 1 or found[0] in known:
            return word
        if found[0] in sample.nicknames:
            return sample.nicknames[found[0]]
        # A name that the memory holds is somebody's own, however like a speaker's it is.
        if sample.rarity.has_seen(found[0]) or is_common_word(word):
            return word
        alike = get_close_matches(word.casefold(), first_names, 2, _ALIKE)
        return first_names[alike[0]] if len(alike) == 1 else word

    return _WORD.sub(respelled, text) if first_names else text

"""Whether a sentence is on a topic that the user named in plain words. It needs no language model."""

import re

from engram.domain.vectors import Encode
from engram.text.languages import known_keys, phrase, word_set
from engram.text.terms import terms
from engram.text.words import is_common_word

_CLOSE = 0.3
"""The cosine between a topic's name and a sentence on it that lacks its words."""
_FILLER = frozenset(term for word in word_set("topic_names.filler") for term in terms(word))
_SIGNS = {
    term: signs
    for family in known_keys("topic_signs.")
    for signs in [phrase(rf"(?<!\w)(?:<topic_signs.{family}>)(?!\w)")]
    for name in word_set(f"topic_names.{family}")
    for term in terms(name)
}
_TOO_COMMON = frozenset(term for word in word_set("topic_names.only_in_topics") for term in terms(word))
_FIGURE = re.compile(r"(?<![\w.,:-])(\d[\d,.]*\d|\d)(k?)(?![\w:-])", re.I)


class Topic:
    def __init__(self, name: str) -> None:
        self.name = name
        found = terms(name)
        self.terms = frozenset(set(found) - _FILLER or found)
        # The encoder knows English words. It takes one name for another.
        words = name.replace("'s", "").replace("-", " ").split()
        self._has_meaning = all(is_common_word(word) for word in words) and not name[1:2].isupper()

    def covers(self, sentence: str, encode: Encode | None) -> bool:
        """By each of the topic's words or a usual sign of it, or else by meaning."""
        said = set(terms(sentence))
        if self.terms and all(self._has(term, said, sentence) for term in self.terms):
            return True
        if encode is None or not self._has_meaning or len(said) < 2:
            return False
        topic, text = encode([f"something about my {self.name.removeprefix('my ')}", sentence])
        return float(topic @ text) >= _CLOSE

    def _has(self, term: str, said: set[str], sentence: str) -> bool:
        signs = _SIGNS.get(term)
        return (term in said and term not in _TOO_COMMON) or bool(signs and signs.search(sentence))


def figures_in(text: str) -> set[str]:
    """The amounts of four digits or more, so that 84k is 84,000. Years and small numbers are everywhere."""
    found = (re.sub(r"\D", "", digits) + "000" * len(k) for digits, k in _FIGURE.findall(text))
    return {figure for figure in found if len(figure) > 3 and not re.fullmatch(r"(?:19|20)\d\d", figure)}

"""Requests to leave a topic out of memory, such as "don't remember my salary", and their taking back."""

import re
from typing import NamedTuple

from engram.text.languages import expand, phrase, word_set
from engram.text.sentences import hide_quotations, own_sentences

MAY_ASK = f"(?i){expand('<ignoring.remember>|<ignoring.store>|<ignoring.out_of_memory>')}"
"""A first filter, which the store can apply too."""
_MAY_ASK = re.compile(MAY_ASK)
_WORDS = r"[^\W\d][^\d.!?;:()\"]{0,80}?"
_PRIVATE = r"(?:<ignoring.own> )?(?=<ignoring.private>(?:<ignoring.own_after>)?\b)"
_OWN = (
    rf"(?:<ignoring.about> |<ignoring.own> |{_PRIVATE}"
    r"|(?=<ignoring.own_question>\b|(?:\w+ ){0,2}\w+<ignoring.own_after>\b))"
)
_TOPIC = rf"{_OWN}(?P<topic>{_WORDS})"
_START = r"(?:^|(?<=[,;-] ))(?:<ignoring.softener>,? )*"
_END = r"(?:,? <ignoring.closing>)*(?:[.!?]*$|(?=, (?:it's|its|that's|i|i'm)\b| - |;))"
_NOT_REMEMBER = [
    phrase(f"{_START}{form}{_END}")
    for form in (
        f"<ignoring.dont> (?:<ignoring.remember>|<ignoring.store>) {_TOPIC} <ignoring.in_memory>",
        f"<ignoring.dont> <ignoring.remember> {_TOPIC}",
        f"<ignoring.keep> {_TOPIC} <ignoring.out_of_memory>",
    )
]
_NOT_STORE = phrase(
    f"{_START}<ignoring.dont> <ignoring.store> (?:<ignoring.about> |{_PRIVATE})(?P<topic>{_WORDS}){_END}"
)
_MAY_REMEMBER = phrase(f"{_START}<ignoring.may> {_TOPIC}{_END}")
_HAS_FORGOTTEN = phrase("<ignoring.has_forgotten>")
_JOINING = phrase("<ignoring.joining>")
_OWNER = phrase(r"^<ignoring.own> |<ignoring.own_after>$")
_NO_TOPIC = word_set("ignoring.no_topic")
_LONGEST_TOPIC = 5


class Request(NamedTuple):
    words: str
    """The request alone, without whatever else its sentence says."""
    topics: list[str]
    is_lifted: bool
    """It allows the topics again."""


def requests_in(text: str, *, in_project: bool = False) -> list[Request]:
    if not _MAY_ASK.search(text) or _HAS_FORGOTTEN.search(plain := hide_quotations(text)):
        return []
    forms = [*_NOT_REMEMBER, _MAY_REMEMBER, *([] if in_project else [_NOT_STORE])]
    found = []
    for sentence in own_sentences(plain):
        if match := next(filter(None, (form.search(sentence.of(plain)) for form in forms)), None):
            topics = [_OWNER.sub("", topic.strip()) for topic in _JOINING.split(match["topic"])]
            if all(map(_is_topic, topics)):
                found.append(Request(match[0], topics, match.re is _MAY_REMEMBER))
    return found


def _is_topic(words: str) -> bool:
    return 0 < len(words.split()) <= _LONGEST_TOPIC and _NO_TOPIC.isdisjoint(words.casefold().split())

"""Recognising a message that is only greeting, thanks or assent."""

import re

from engram.text.languages import regex, word_set
from engram.text.tokens import split_words

_SMALL_TALK = word_set("words.small_talk")
_SHORT_ANSWER = regex(r"<words.short_answers>\s*(?:[.,!]|$)", re.I)
_APOSTROPHE = re.compile("['’]")


def is_small_talk(text: str) -> bool:
    return _SMALL_TALK.issuperset(split_words(_APOSTROPHE.sub("", text.lower())))


def is_acknowledgement(reply: str) -> bool:
    """Small talk in a reply, except the few words that are an answer by themselves."""
    return is_small_talk(reply) and not _SHORT_ANSWER.match(reply)

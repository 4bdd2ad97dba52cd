"""Keeping stored text from acting as anything but text."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u2028\u2029]")
_OUR_TAGS = re.compile(
    r"<(?=\s{0,20}/?\s{0,20}(?:engram-memory|current-task|suggested-context|!--))", re.IGNORECASE
)


def printable(text: str) -> str:
    """Without the characters that steer a terminal or reorder a line."""
    return _CONTROLS.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def for_prompt(text: str) -> str:
    """It can neither open nor close one of our elements."""
    return _OUR_TAGS.sub("&lt;", printable(text))


def for_markdown(text: str) -> str:
    """One line that a viewer renders without HTML or remote images."""
    return one_line(text).replace("<", "&lt;").replace("![", "!\\[")

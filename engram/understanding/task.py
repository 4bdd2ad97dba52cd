"""The current task: the latest request for work that is neither finished nor answered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engram.text.chunks import clip
from engram.text.languages import regex
from engram.text.terms import terms
from engram.understanding.exchanges import Exchange, exchanges, is_question, refers_back, sentences_of
from engram.understanding.types import Line

_MAX_CHARS = 200
_MIN_WORDS = 3
_SENTENCES_READ = 4
"""At each end of a message. What lies between is pasted."""
_REQUEST = regex("(?!DEBUG )(?i:<tasks.request>)")
_UNDER_WAY = regex("<tasks.under_way>", re.I)
_UNDERTAKING = regex("<tasks.long_request>", re.I)
_SHARED = regex(r"\b<tasks.we>\b", re.I)
_STANDING = regex(r"\b<tasks.lasting>\b", re.I)
# A name that is later replaced must not live on in the task.
_INTRODUCTION = regex(r"\W*\b(?:and )?<tasks.call_me>\b.*", re.I)
_CLOSES = regex("<tasks.finished>[^?]*$", re.I)
_THANKS = regex(r"\b<tasks.thanks>\b", re.I)


@dataclass(frozen=True)
class OpenRequest:
    text: str
    line: Line


def current_task(lines: Sequence[Line]) -> str | None:
    """The task that the new lines leave open. Empty if they end one, and None if they change nothing."""
    request, changed = _follow(lines)
    return (request.text if request else "") if changed else None


def open_request(lines: Sequence[Line]) -> OpenRequest | None:
    return _follow(lines)[0]


def _asks_for_work(sentence: str) -> bool:
    return bool(_REQUEST.match(sentence) or _UNDER_WAY.match(sentence))


def _follow(lines: Sequence[Line]) -> tuple[OpenRequest | None, bool]:
    """The request that is open at the end, and whether a new line opened or closed one."""
    task: OpenRequest | None = None
    changed = awaits_user = False
    for exchange in exchanges(lines):
        request = _request_in(exchange)
        if request and _stays_open(request, exchange):
            task, changed = request, exchange.is_new
        elif _ends_task(
            exchange, continues=awaits_user or (task is not None and _returns_to(task, exchange))
        ):
            task, changed = None, exchange.is_new
        awaits_user = task is not None and exchange.progress == "needs_input"
    return task, changed


def _request_in(exchange: Exchange) -> OpenRequest | None:
    for line in reversed(exchange.said):
        sentences = sentences_of(line.text)
        for sentence in dict.fromkeys([*sentences[:_SENTENCES_READ], *sentences[-_SENTENCES_READ:]]):
            text = " ".join(_INTRODUCTION.sub("", sentence).split()).rstrip(".:")
            is_deferred = exchange.progress == "pending" and is_question(text) and _SHARED.search(text)
            is_clear = (len(text.split()) >= _MIN_WORDS or not text.isascii()) and not refers_back(text)
            if (_asks_for_work(text) or is_deferred) and is_clear and not _STANDING.search(text):
                return OpenRequest(clip(text, _MAX_CHARS), line)
    return None


def _stays_open(request: OpenRequest, exchange: Exchange) -> bool:
    if exchange.progress != "answered":
        return exchange.progress != "done"
    # Advice does not finish a migration, but code may.
    is_undertaking = _UNDERTAKING.match(request.text) and "```" not in exchange.reply
    return bool(is_undertaking or _UNDER_WAY.match(request.text))


def _returns_to(task: OpenRequest, exchange: Exchange) -> bool:
    """Whether the user takes the request up again, by repeating it or with a bare "go on"."""
    said, wanted = " ".join(line.text for line in exchange.said), set(terms(task.text))
    if len(said.split()) < _MIN_WORDS and said.isascii() and not is_question(said):
        return not _THANKS.search(said)
    return len(wanted.intersection(terms(said))) * 3 >= len(wanted) * 2


def _ends_task(exchange: Exchange, *, continues: bool) -> bool:
    if exchange.progress == "done" or (continues and exchange.progress == "answered"):
        return True
    return any(_CLOSES.match(sentence) for line in exchange.said for sentence in sentences_of(line.text)[:2])

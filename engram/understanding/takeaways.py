"""What a summary keeps besides facts: work done, choices made and useful answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engram.text.chunks import clip
from engram.text.languages import regex
from engram.text.terms import terms
from engram.understanding.exchanges import (
    Exchange,
    exchanges,
    is_promise,
    is_question,
    refers_back,
    reports_done,
    sentences_of,
)
from engram.understanding.small_talk import is_small_talk
from engram.understanding.task import open_request
from engram.understanding.types import Line

LEFT_OPEN = "Left open"
_DONE, _DONE_AS_ASKED = "Done by the assistant", "Done, as asked"
_MOST_DONE = 2
"""The latest show where the work stands. The files show the rest."""
_PART_CHARS = 200
_ASKING_CHARS = 300
"""A question in a longer message is about pasted text, or needs the rest to be understood."""
_DIRECT_ANSWER_CHARS = 400
_MIN_TERMS = 3

_OWN_WORK = regex("<summaries.own_work>", re.I)
_OWN_AFFAIRS = regex("<summaries.own_work>|<summaries.own_affairs>", re.I)
_POLITE_REQUEST = regex("<summaries.polite_request>", re.I)
_COURTESY = regex("<summaries.courtesy>", re.I)
_CHOICE = regex("<summaries.choice>", re.I)
_CAUSE = regex("<summaries.cause>", re.I)
_ACCEPTS = regex(r"<summaries.accepts>\b", re.I)
_RECOMMENDS = regex(r"<summaries.recommends>\b", re.I)
_NO_ANSWER = regex(r"\b<summaries.no_answer>", re.I)
_POINTS_AT_REPLY = regex(r"\b<summaries.points_at_reply>\b", re.I)


@dataclass(frozen=True)
class Takeaway:
    label: str
    text: str
    lines: Sequence[Line]
    """The messages that it rests on."""


def takeaways(lines: Sequence[Line], *, in_project: bool) -> list[Takeaway]:
    """In the order said. General knowledge is left out: it can be asked again, and is about nobody."""
    found: list[Takeaway] = []
    every = exchanges(lines)
    for exchange, following in zip(every, [*every[1:], Exchange()], strict=False):
        is_accepted = any(_ACCEPTS.match(s) for line in following.said for s in sentences_of(line.text)[:2])
        found += [
            Takeaway(label, text, [*exchange.said, *exchange.replies])
            for label, text in _of_exchange(exchange, in_project=in_project, is_accepted=is_accepted)
        ]
    if request := open_request(lines):
        found.append(Takeaway(LEFT_OPEN, request.text, [request.line]))
    earlier = [each for each in found if each.label in (_DONE, _DONE_AS_ASKED)][:-_MOST_DONE]
    return [each for each in found if each not in earlier]


def _of_exchange(exchange: Exchange, *, in_project: bool, is_accepted: bool) -> Iterator[tuple[str, str]]:
    statements = [sentence for sentence in exchange.reply_sentences if _stands_alone(sentence)]
    question = _question(exchange)
    is_own = in_project or any(_OWN_AFFAIRS.search(line.text[:_ASKING_CHARS]) for line in exchange.said)
    if reports := [sentence for sentence in statements if reports_done(sentence)]:
        # Outside a project, "I've added comments" mostly describes the text that comes with it.
        if in_project or (len(exchange.reply) < _DIRECT_ANSWER_CHARS and exchange.progress == "done"):
            yield _DONE, _short(max(reports, key=_detail))
    elif exchange.progress == "done" and (request := open_request(exchange.said)):
        yield _DONE_AS_ASKED, _COURTESY.sub("", request.text).rstrip("?")
    elif question and (is_accepted or in_project or _OWN_AFFAIRS.search(question)):
        may_be_long = is_accepted or in_project or bool(_OWN_WORK.search(question))
        if answer := _answer(exchange, may_be_long=may_be_long):
            yield "Agreed" if is_accepted else "Answered", f"{_short(question)} → {_short(answer)}"
            return
    elif is_accepted and (advice := next(filter(_RECOMMENDS.match, statements), None)):
        yield "Agreed, on the assistant's advice", _short(advice)
    if is_own:
        for label, pattern in (("Decided by the assistant", _CHOICE), ("Found by the assistant", _CAUSE)):
            if sentence := next(filter(pattern.match, reversed(statements)), None):
                yield label, _short(sentence)


def _question(exchange: Exchange) -> str | None:
    """The one question of a short message."""
    if len(exchange.said) != 1 or len(exchange.said[0].text) > _ASKING_CHARS:
        return None
    asked = [sentence for sentence in sentences_of(exchange.said[0].text) if is_question(sentence)]
    if len(asked) != 1 or _POLITE_REQUEST.search(asked[0]) or refers_back(asked[0]):
        return None
    return asked[0] if len(terms(asked[0])) > 1 else None


def _answer(exchange: Exchange, *, may_be_long: bool) -> str | None:
    """A brief reply whole, or else its recommendation. With `may_be_long`, its first statement will do."""
    reply, sentences = exchange.reply, exchange.reply_sentences
    if re.fullmatch(r"(?i)(?:yes|no)\W?", reply):
        return reply
    if exchange.progress != "answered":
        return None
    if advice := next((s for s in sentences if _RECOMMENDS.match(s) and _is_whole(s)), None):
        return advice
    if _is_whole(reply) and "```" not in reply:
        answer = reply
    else:
        statements = (s for s in sentences if not (s.endswith("!") or is_small_talk(s) or is_promise(s)))
        answer = next(statements, "")
        if not (may_be_long and _is_whole(answer) and answer.endswith((".", "。"))):
            return None
    return None if _NO_ANSWER.search(answer) else answer


def _is_whole(sentence: str) -> bool:
    return len(sentence) <= _PART_CHARS and not (
        sentence.endswith((":", "?", "？", "…")) or _POINTS_AT_REPLY.search(sentence)
    )


def _stands_alone(sentence: str) -> bool:
    return _is_whole(sentence) and len(terms(sentence)) >= _MIN_TERMS


def _detail(sentence: str) -> int:
    return len(set(terms(sentence)))


def _short(text: str) -> str:
    return clip(" ".join(text.split()), _PART_CHARS)

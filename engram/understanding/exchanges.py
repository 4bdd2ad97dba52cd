"""A conversation as exchanges: what the user said, the assistant's reply, and how far that reply got."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from engram.text.languages import regex
from engram.text.sentences import hide_quotations, split_sentences
from engram.understanding.small_talk import is_small_talk
from engram.understanding.types import Line

Progress = Literal["pending", "needs_input", "answered", "done"]
"""`answered` is a reply in words, such as the poem that was asked for. `done` reports work done."""

_SHORT_REPLY_CHARS = 300
_SHORT_SENTENCE_WORDS = 10
_MARKUP = re.compile(r"\*\*|^[ \t]*(?:>[ \t]*|- \[.\] .*)", re.MULTILINE)
_DECORATION = re.compile(r"^[^\w`\"'“(@./#¿]+")
_INTERJECTIONS = regex(r"(?:<replies.opener>\b[\s,:!—–-]+|<replies.interjection>\s?[,:!—–-]+\s*)*", re.I)
_DONE = regex("<replies.reports_done>", re.I)
_PROMISE = regex(r"(?!.*\b<replies.offer>\b)<replies.promise>", re.I)
_UNFINISHED = regex(r"\b<replies.unfinished>", re.I)
_ASKS_FOR_INPUT = regex("<replies.asks_for_input>", re.I)
_REFUSAL = regex("<replies.refusal>", re.I)
_POINTER = regex(r"\b<replies.refers_back>\b", re.I)
_QUESTION = regex("<replies.question>", re.I)


@dataclass
class Exchange:
    said: list[Line] = field(default_factory=list)
    replies: list[Line] = field(default_factory=list)

    @property
    def is_new(self) -> bool:
        return any(line.is_new for line in (*self.said, *self.replies))

    @cached_property
    def reply(self) -> str:
        return "\n".join(line.text for line in self.replies)

    @cached_property
    def reply_sentences(self) -> list[str]:
        return sentences_of(self.reply)

    @cached_property
    def progress(self) -> Progress:
        """How far the reply got. An agent comments as it works, so its last comment counts."""
        sentences, has_code = self.reply_sentences, "```" in self.reply
        is_short = len(self.reply) <= _SHORT_REPLY_CHARS and not has_code
        if sentences and _REFUSAL.match(sentences[0]):
            return "answered"
        for position, sentence in enumerate(reversed(sentences)):
            is_ending = position < 2 and not self.reply.endswith("```")
            if is_ending and _UNFINISHED.search(sentence) and (is_short or any(map(reports_done, sentences))):
                return "pending"
            if reports_done(sentence):
                return "done"
            if is_ending and is_promise(sentence) and (is_short or _narrates(sentences)):
                return "pending"
        if is_short and any(_ASKS_FOR_INPUT.match(sentence) for sentence in sentences):
            return "needs_input"
        return "pending" if is_small_talk(self.reply) and not has_code else "answered"


def exchanges(lines: Sequence[Line]) -> list[Exchange]:
    found: list[Exchange] = []
    for line in lines:
        if not found or (line.role == "user" and found[-1].replies):
            found.append(Exchange())
        (found[-1].said if line.role == "user" else found[-1].replies).append(line)
    return found


def sentences_of(message: str) -> list[str]:
    """The sentences of a text, without code, checklists, emphasis and openers such as "Great, now"."""
    text = _MARKUP.sub("", message).replace("’", "'")
    found = []
    for span in split_sentences(hide_quotations(text)):
        sentence = _DECORATION.sub("", span.of(text))
        opener = _INTERJECTIONS.match(sentence)
        if rest := sentence[opener.end() if opener else 0 :]:
            found.append(rest)
    return found


def refers_back(sentence: str) -> bool:
    """Whether a short sentence names its subject only as "this" or "them"."""
    return len(sentence.split()) <= _SHORT_SENTENCE_WORDS and bool(_POINTER.search(sentence))


def reports_done(sentence: str) -> bool:
    return bool(_DONE.match(sentence)) and not sentence.endswith(("?", "？"))


def is_promise(sentence: str) -> bool:
    return bool(_PROMISE.match(sentence))


def _narrates(sentences: Sequence[str]) -> bool:
    """Whether the reply announces work. A lone "let me" in a long reply may be part of a story."""
    return sentences[-1].endswith(":") or sum(map(is_promise, sentences)) > 1


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or bool(_QUESTION.match(sentence))

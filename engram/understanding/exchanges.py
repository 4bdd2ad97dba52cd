"""A conversation as exchanges: what the user said, the assistant's reply, and how far that reply got."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from engram.text.sentences import hide_quotations, split_sentences
from engram.understanding.small_talk import is_small_talk
from engram.understanding.types import Line

Progress = Literal["pending", "needs_input", "answered", "done"]
"""`answered` is a reply in words, such as the poem that was asked for. `done` reports work done."""

_SHORT_REPLY_CHARS = 300
_SHORT_SENTENCE_WORDS = 10
_MARKUP = re.compile(r"\*\*|^[ \t]*(?:>[ \t]*|- \[.\] .*)", re.MULTILINE)
_DECORATION = re.compile(r"^[^\w`\"'“(@./#¿]+")
_INTERJECTIONS = re.compile(
    r"(?i)(?:(?:ok|okay|alright|thanks|hi|hey|hello|so|now|then|finally|also|oke)\b[\s,:!—–-]+"
    r"|(?:great|good|perfect|excellent|awesome|sure|of course|certainly|absolutely|yes|got it|understood|next"
    r"|first|baik|siap)\s?[,:!—–-]+\s*)*"
)
_DEEDS = (
    r"added|applied|archived|booked|built|bumped|cancell?ed|changed|cleaned|committed|completed|configured"
    r"|converted|created|deleted|deployed|disabled|drafted|emailed|enabled|filed|finished|fixed|implemented"
    r"|installed|merged|migrated|moved|opened|ordered|paid|published|pushed|refactored|released|removed"
    r"|renamed|replaced|rescheduled|resolved|restarted|restored|reverted|rewrote|rewritten|rotated|saved"
    r"|scheduled|sent|set up|split|submitted|switched|updated|upgraded|uploaded|written|wrote"
)
_DONE = re.compile(
    rf"(?i)(?:(?:all )?done\W+)?(?:(?:i|we)(?:'ve| have)? )?(?:(?:now|just|also|successfully) )*(?:{_DEEDS})"
    r"\b(?! by\b)"
    r"|(?:all |it's |that's )?(?:done|all set|selesai|beres|listo|hecho)\s*(?:[.!,:—–-]|$)"
    rf"|(?:the|your|all|both) .{{1,60}} (?:(?:has|have) (?:now )?been|(?:is|are) now) (?:successfully )?"
    rf"(?:{_DEEDS})\b"
    r"|(?:the|your|all) .{1,60} (?:is|are) (?:now )?(?:done|complete|finished|fixed|merged|deployed|booked)\b"
    r"|.{0,40}\btests (?:now |all )*(?:pass|are (?:now )?passing)\b"
    r"|(?:saya |aku )?(?:sudah|udah|telah) (?:saya |aku |selesai|di|me)"
    r"|(?:我)?已(?:经)?(?:完成|修复|添加|更新)"
)
_PROMISE = re.compile(
    r"(?i)(?!.*\b(?:let me know|if you|happy to|glad to)\b)"
    r"(?:let me|let's|i(?:'ll| will| need to| still need)|i(?:'m| am) (?:now |still )?(?:\w+ing|on it)"
    r"|i can (?:help|do that)|on it\b|will do\b|(?:working on|starting|looking into|checking)\b"
    r"|one moment|(?:saya|aku) (?:akan|sedang|lagi|coba)\b|sebentar|voy a |vou |我(?:会|将|来))"
)
_UNFINISHED = re.compile(
    r"(?i)\b(?:still (?:fail|needs?\b|to do|left|broken|open|pending|running)|(?:is|are) (?:still )?left\b"
    r"|(?:i|we) (?:couldn't|could not|wasn't able|was unable|haven't|have not|ran out)|not (?:\w+ )?yet\b"
    r"|blocked (?:on|by)|remains? to be|belum (?:selesai|bisa))"
)
_ASKS_FOR_INPUT = re.compile(
    r"(?i)(?!.*\b(?:anything else|help you|assist you|that help)\b)"
    r"(?:.*[?？]$|please (?:provide|share|send|paste)\b)"
)
_REFUSAL = re.compile(
    r"(?i)(?:i'm sorry|i apologi[sz]e|sorry), (?:but )?(?:i (?:can|won)|as an? )|as an ai\b"
)
_POINTER = re.compile(
    r"(?i)\b(?:these|those|them|(?:it|this|that)(?=\W*$| (?:for|to|in|up|please|change|spec)\b))\b"
)
_QUESTION = re.compile(
    r"(?i)(?:what|which|where|when|who|why|how)(?:'?s| (?:\w+ ){0,2}(?:is|are|was|do|does|did|should|can))\b"
    r"|(?:apa|berapa|kapan|di ?mana|kenapa|gimana|bagaimana)\b"
)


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
        """An agent narrates as it works, so its last word on the work counts."""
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
    """Without code blocks, checklists, emphasis, and openers such as "Great, now"."""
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
    """One "let me" at the end of a long reply may belong to the story or letter in it."""
    return sentences[-1].endswith(":") or sum(map(is_promise, sentences)) > 1


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or bool(_QUESTION.match(sentence))

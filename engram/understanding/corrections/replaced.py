"""What differs between a fact and the one that the user put in its place, and who still says the old."""

import re

from engram.domain.record import Record
from engram.text.languages import regex
from engram.text.sentences import split_sentences
from engram.understanding.corrections import outdates
from engram.understanding.corrections.swaps import Swap, last_values, meaning, replacements, swapped
from engram.understanding.corrections.topics import topics
from engram.understanding.corrections.words import affirms, read_words

_SECOND_PERSON = regex(r"\b<corrections.in_first_person>\b", re.I)


class Replacement:
    def __init__(self, old: Record, new: Record) -> None:
        self.old = old
        before, after = meaning(old.text), meaning(new.text)
        swaps = replacements(after, before) or filter(None, [last_values(after, before)])
        swap: Swap | None = next(iter(swaps), None)
        self.wrong: str | None = swap.wrong if swap else None
        self.right: str | None = swap.right if swap else None
        self._correction = new.model_copy(update={"wrong": self.wrong, "right": self.right})
        self._about = {noun for topic in topics(before, self.wrong or "") for noun in topic.nouns}

    def is_mentioned_in(self, text: str) -> bool:
        return bool(self.wrong) and affirms(text, self.wrong or "")

    def is_stated_in(self, other: Record) -> bool:
        if not self.wrong:
            return False
        if outdates(self._correction, other):
            return True
        sentences = (sentence.of(other.text) for sentence in split_sentences(other.text))
        return any(self._repeats(each, to_user=other.role == "assistant") for each in sentences)

    def in_task(self, task: str) -> str:
        """The task with the new value in place of the old. Empty if there is no new one."""
        if not (self.wrong and self._repeats(task)):
            return task
        return swapped(task, self.wrong, self.right) if self.right else ""

    def _repeats(self, sentence: str, *, to_user: bool = False) -> bool:
        """Whether it has the old value beside what that was the value of, or says it of the user."""
        if not self.is_mentioned_in(sentence) or (self.right and affirms(sentence, self.right)):
            return False
        if self._about:
            missing = self._about - {word.key for word in read_words(sentence)}
            return len(missing) <= len(self._about) // 3
        is_of_others = any(topic.owners for topic in topics(sentence, self.wrong or ""))
        is_of_user = to_user and not self.old.scope.is_group and _SECOND_PERSON.search(sentence)
        return bool(is_of_user) and not is_of_others

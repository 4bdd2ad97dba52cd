"""Which value the user's words deny or replace, and what they put in its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from engram.text.languages import meanings, regex
from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.categories import same_category
from engram.understanding.corrections.wording import unquoted
from engram.understanding.corrections.words import NUMERIC, Word, affirms, occurrences, read_words, subject_of

_NO_NAMES = {None, "month", "weekday", *NUMERIC}
_AS_THE_USER = meanings("corrections.in_first_person")
_SECOND_PERSON = regex(r"\b<corrections.in_first_person>\b", re.I)


@dataclass(frozen=True)
class Swap:
    wrong: str
    right: str | None


def denials(words: str) -> list[Swap]:
    """The values that `words` name as wrong: "Thursday, not Tuesday", "I don't live in Berlin"."""
    read = read_words(words)
    kept = [word for word in read if word.is_value and not word.denied]
    denied = [word for word in read if word.denied and word.key not in {each.key for each in kept}]
    found = []
    for clause in dict.fromkeys(word.clause for word in denied):
        some = [word for word in denied if word.clause == clause]
        if not any(word.kind for word in some):
            found += [Swap(phrase, None) for phrase in _phrase(words, some)]
        for old in (word for word in some if word.kind):
            new = min(
                _alternatives(old, read, kept, read), key=lambda new: abs(new.start - old.start), default=None
            )
            found.append(Swap(_whole(old, words, kept), _whole(new, words, denied) if new else None))
    return list(dict.fromkeys(found))


def replacements(words: str, sentence: str) -> list[Swap]:
    """The values of `sentence` that `words` deny, or for which they give another of the same kind."""
    ours, theirs = read_words(words), read_words(sentence)
    found = [swap for swap in denials(words) if affirms(sentence, swap.wrong)]
    if any(word.text in lexicon.ADDITIVE for word in ours):
        return found
    olds, news = _lacking(theirs, ours), _lacking(ours, theirs)
    for new in news:
        candidates = {_whole(old, sentence, ours) for old in _alternatives(new, ours, olds, theirs)}
        right = _whole(new, words, theirs)
        if len(candidates) == 1 and not any(
            swap.right == right or swap.wrong in candidates for swap in found
        ):
            found.append(Swap(candidates.pop(), right))
    return found


def last_values(words: str, sentence: str) -> Swap | None:
    """Guesses at values of no known kind: the words that end a claim's first clause."""
    ours, theirs = read_words(words), read_words(sentence)
    olds, news = _lacking(theirs, ours), _lacking(ours, theirs)
    if not olds or any(word.text in lexicon.ADDITIVE for word in ours):
        return None
    old = [word for word in olds if word.clause == olds[0].clause][-1]
    return Swap(_whole(old, sentence, ours), _whole(news[-1], words, theirs) if news else None)


def swapped(text: str, wrong: str, right: str) -> str:
    for run in reversed(occurrences(wrong, read_words(text))):
        if not run[0].denied:
            text = text[: run[0].start] + right + text[run[-1].end :]
    return text


def in_users_voice(sentence: str) -> str:
    return _SECOND_PERSON.sub(lambda you: _AS_THE_USER.get(you[0].lower(), "I"), sentence.replace("’", "'"))


@lru_cache(maxsize=1_000)
def meaning(text: str) -> str:
    """A correction as one plain sentence, to compare with others. Nobody said it, so it is never stored."""
    words, answered = unquoted(text)
    if not answered:
        return text
    claim = answered = in_users_voice(answered)
    for swap in replacements(words, answered):
        claim = swapped(claim, swap.wrong, swap.right) if swap.right else claim
    return words if claim == answered else claim


def _phrase(text: str, words: Sequence[Word]) -> list[str]:
    """The first run of `words` that has no verb, if there is one: "mock mode"."""
    run: list[Word] = []
    for word in words:
        if run and text[run[-1].end : word.start] != " ":
            break
        run += [word] if run or not word.is_verb else []
    return [text[run[0].start : run[-1].end]] if run else []


def _lacking(words: Sequence[Word], others: Sequence[Word]) -> list[Word]:
    keys = {word.key for word in others}
    return [word for word in words if word.is_value and not word.denied and word.key not in keys]


def _alternatives(
    word: Word, around: Sequence[Word], others: Sequence[Word], theirs: Sequence[Word]
) -> list[Word]:
    """The likeliest of `others` to be an alternative to `word`."""

    def before(each: Word, among: Sequence[Word]) -> str | None:
        return among[place - 1].key if (place := among.index(each)) else None

    def is_subject(each: Word, among: Sequence[Word]) -> bool:
        return each in subject_of([other for other in among if other.clause == each.clause])

    found = [other for other in others if _are_alike(word, other)]
    in_its_place = [other for other in found if is_subject(other, theirs) == is_subject(word, around)]
    found = in_its_place or ([] if is_subject(word, around) and not word.denied else found)
    found = [other for other in found if same_category(word.text, other.text)] or found
    found = [other for other in found if other.kind == word.kind] or found
    return [other for other in found if before(other, theirs) == before(word, around)] or found


def _are_alike(one: Word, other: Word) -> bool:
    kinds = {one.kind, other.kind}
    return (
        (len(kinds) == 1 and one.kind is not None)
        or kinds <= NUMERIC
        or same_category(one.text, other.text)
        or (one.capital and other.capital and "name" in kinds and not kinds & _NO_NAMES)
        or frozenset((one.key, other.key)) in lexicon.OPPOSITES
    )


def _whole(word: Word, text: str, others: Sequence[Word]) -> str:
    """Extends a word to its whole name ("York" to "New York"), without words that `others` share."""
    words, shared = read_words(text), {other.key for other in others if not other.denied}
    first = last = words.index(word)

    def joins(added: Word, gap: str) -> bool:
        is_name = added.capital and added.kind in ("name", None) and word.capital and word.kind == "name"
        return is_name and gap == " " and added.is_value and not added.is_verb and added.key not in shared

    while first and joins(words[first - 1], text[words[first - 1].end : words[first].start]):
        first -= 1
    while last + 1 < len(words) and joins(words[last + 1], text[words[last].end : words[last + 1].start]):
        last += 1
    return text[words[first].start : words[last].end]

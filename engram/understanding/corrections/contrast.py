"""Which earlier value a reply replaces, and with what. `training.corrections` fits the weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from engram.domain.vectors import Encode, Vector
from engram.text.sentences import Span, split_sentences
from engram.text.words import is_common_word
from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.sorts import same_sort, sorts_of
from engram.understanding.corrections.wording import own_words
from engram.understanding.corrections.words import NUMERIC, Word, read_words
from engram.understanding.linear import Classifier, Features

WEIGHTS = Path(__file__).with_name("contrast.npz")
_LIKELY = 0.2
_SURE = 0.45
_OLD_WORDS = 24
_NEW_WORDS = 12
_SAID_CHARS = 4_000


@dataclass(frozen=True)
class Pair:
    old: Word
    new: Word
    sentence: str | None
    """The earlier sentence that holds `old`. None if only the reply names it: "Thursday, not Tuesday"."""
    features: Features


@dataclass(frozen=True)
class Contrast:
    wrong: str
    right: str
    pair: Pair
    confidence: float

    @property
    def same_kind(self) -> bool:
        return _family(self.pair.old) is not None and _family(self.pair.old) == _family(self.pair.new)

    @property
    def is_certain(self) -> bool:
        """Whether one value can be put in the other's place without making up a falsehood."""
        is_listed = self.same_kind and self.pair.old.kind != "name"
        return self.is_explicit or self.confidence >= (_LIKELY if is_listed else _SURE)

    @property
    def is_explicit(self) -> bool:
        """The reply itself denies the wrong value."""
        return "denied" in self.pair.features


@dataclass(frozen=True)
class _Place:
    """What is around a word. It is worked out once, since each word is in many pairs."""

    before: Word | None
    after: Word | None
    is_subject: bool
    near: set[str]
    clause: set[str]


def find_contrast(reply: str, said: str, encode: Encode | None) -> Contrast | None:
    """The likeliest pair of values, supposing that `reply` corrects `said`."""
    reply = own_words(reply)
    model = _classifier().with_vector if encode else _classifier().without_vector
    scored = [(model.probability(pair.features), pair) for pair in pairs(reply, said, encode)]
    if not scored:
        return None
    confidence, pair = max(scored, key=lambda each: each[0])
    source = pair.sentence or reply
    olds, news = read_words(source), read_words(reply)
    wrong = _whole_value(pair.old, olds, news if pair.sentence else [pair.new], greedy=False)
    right = _whole_value(pair.new, news, olds if pair.sentence else [pair.old], greedy=True)
    return Contrast(wrong.of(source), right.of(reply), pair, confidence)


def pairs(reply: str, said: str, encode: Encode | None) -> Iterator[Pair]:
    words = read_words(reply)
    olds: list[tuple[Word, str | None]] = [*_old_values(words, said)]
    known = {word.key for word in read_words(said[:_SAID_CHARS])}
    olds += [(word, None) for word in words if word.denied and word.key not in known][:4]
    news = [word for word in words if word.is_value and not word.denied and word.key not in known]
    news = [word for word in news if not _is_pronoun(word, words)][:_NEW_WORDS]
    places = [_place(new, words) for new in news]
    of_news = [_of_word("new", new, place) for new, place in zip(news, places, strict=True)]
    for old, sentence in olds if news else ():
        around = _place(old, read_words(sentence or reply))
        of_old = _of_word("old", old, around) | _echo(old, words) | {"in reply only": float(sentence is None)}
        for new, of_new, place in zip(news, of_news, places, strict=True):
            features = of_old | of_new | _of_both(old, around, new, place)
            features |= {"olds": len(olds) ** -1, "news": len(news) ** -1, "first new": float(new is news[0])}
            if encode:
                cosine = float(_vector(encode, old.text) @ _vector(encode, new.text))
                features |= {"cosine": 3 * cosine, "close": 3 * min(cosine, 0.5)}
            yield Pair(old, new, sentence, features)


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)


@lru_cache(maxsize=5_000)
def _vector(encode: Encode, word: str) -> Vector:
    vector: Vector = encode([word])[0]
    return vector


def _old_values(reply: Sequence[Word], said: str) -> list[tuple[Word, str]]:
    """Of a long message, the values of the sentences that have most to do with the reply."""
    keys = {word.key for word in reply if word.is_value}
    families = {_family(word) for word in reply} - {None}

    def bearing(sentence: str) -> float:
        words = read_words(sentence)
        shared = len(keys & {word.key for word in words}) + len(families & {_family(word) for word in words})
        return shared + 0.5 * any(word.text in ("you", "your", "youre") for word in words)

    sentences = [span.of(said) for span in split_sentences(said[:_SAID_CHARS])]
    return [
        (word, sentence)
        for sentence in sorted(sentences, key=bearing, reverse=True)
        for word in read_words(sentence)
        if word.is_value and not word.denied
    ][:_OLD_WORDS]


def _is_pronoun(word: Word, words: Sequence[Word]) -> bool:
    """The "one" of "the full one" is no number."""
    before = [other.text for other in words if other.clause == word.clause and other.start < word.start]
    return word.text == "one" and bool({"the", "this", "that"} & set(before[-2:])) and before[-1] != "is"


def _family(word: Word) -> str | None:
    return "number" if word.kind in NUMERIC else word.kind


def _neighbours(word: Word, words: Sequence[Word]) -> tuple[Word | None, Word | None]:
    clause = [other for other in words if other.clause == word.clause]
    place = clause.index(word)
    return (clause[place - 1] if place else None), (clause[place + 1] if place + 1 < len(clause) else None)


def _is_subject(word: Word, words: Sequence[Word]) -> bool:
    later = (other for other in words if other.clause == word.clause and other.start > word.start)
    return any(other.text in ("is", "are", "was", "has") for other in later)


def _place(word: Word, words: Sequence[Word]) -> _Place:
    near = {other.key for other in words if other.is_value and 0 < abs(other.start - word.start) < 25}
    clause = {other.key for other in words if other.clause == word.clause}
    return _Place(*_neighbours(word, words), _is_subject(word, words), near, clause)


def _role(word: Word | None) -> str:
    if word is None:
        return "edge"
    if word.text in lexicon.PREPOSITIONS:
        return "preposition"
    if not word.is_value:
        return word.text
    if word.kind in NUMERIC:
        return "number"
    return "verb" if word.is_verb else "name" if word.kind == "name" else "word"


def _of_word(side: str, word: Word, place: _Place) -> dict[str, float]:
    flags = [f"is {_role(word)}", f"after {_role(place.before)}", f"before {_role(place.after)}"]
    flags += ["listed"] * (word.kind not in (None, "name")) + ["-ing"] * word.text.endswith("ing")
    flags += ["of a sort"] * bool(sorts_of(word.text))
    return {f"{side} {flag}": 1.0 for flag in flags}


def _echo(old: Word, reply: Sequence[Word]) -> dict[str, float]:
    echoes = [word for word in reply if word.key == old.key]
    return {"denied" if any(word.denied for word in echoes) else "repeated" if echoes else "unsaid": 1.0}


def _of_both(old: Word, at_old: _Place, new: Word, at_new: _Place) -> dict[str, float]:
    old_before, old_after, new_before, new_after = at_old.before, at_old.after, at_new.before, at_new.after
    family = _family(old) if _family(old) == _family(new) else None
    flags = {
        "same kind": old.kind == new.kind and old.kind not in (None, "name"),
        "same sort": same_sort(old.text, new.text),
        "both numbers": family == "number",
        "same length": family == "number" and len(old.key) == len(new.key),
        "both names": family == "name",
        "one number": (old.kind in NUMERIC) != (new.kind in NUMERIC),
        "other kind": family is None and bool({old.kind, new.kind} - {None, "name"}),
        "opposites": frozenset((old.key, new.key)) in lexicon.OPPOSITES,
        "same before": bool(old_before and new_before and old_before.key == new_before.key),
        "same after": bool(old_after and new_after and old_after.key == new_after.key),
        "both last": old_after is None and new_after is None,
        "subject for object": at_old.is_subject and not at_new.is_subject and new_before is not None,
        "same case": old.capital == new.capital,
        "same ending": old.text.endswith("s") == new.text.endswith("s"),
        "same subject": not at_old.near.isdisjoint(at_new.clause),
        "alike": old.text[:2] == new.text[:2] or old.text[-3:] == new.text[-3:],
    }
    return {name: 1.0 for name, holds in flags.items() if holds}


def _is_no_unit(word: Word) -> bool:
    return len(word.text) > 3 or (len(word.text) == 3 and is_common_word(word.text))


def _whole_value(word: Word, words: Sequence[Word], other_side: Sequence[Word], *, greedy: bool) -> Span:
    """From "York" to "New York", and from "Alder" to "12 Alder Road". `greedy` takes "flat white" too."""
    shared = {other.key for other in other_side if not other.denied}
    first = last = words.index(word)

    def joins(left: Word, right: Word, added: Word) -> bool:
        if not added.is_value or left.owns or (left.clause, left.denied) != (right.clause, right.denied):
            return False
        if added.key in shared and not added.denied:
            return False
        if right.capital and (left.capital or (left.kind == "number" and _is_no_unit(right))):
            return right.kind == "name" and left.kind not in ("month", "weekday")
        is_plain = not (left.capital or right.capital or added.is_verb or added.text.endswith(("nya", "ku")))
        is_modified = (greedy or (added is left and word.kind is None)) and _neighbours(right, words)[
            1
        ] is None
        return is_plain and is_modified and {added.kind, word.kind} <= {None, "name", "color", "job"}

    while first and joins(words[first - 1], words[first], words[first - 1]):
        first -= 1
    while last + 1 < len(words) and joins(words[last], words[last + 1], words[last + 1]):
        last += 1
    return Span(words[first].start, words[last].end)

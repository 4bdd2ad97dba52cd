"""Splits a message into words, and marks which kind of value each is and whether it is negated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from engram.text.dates import month_of_date
from engram.text.languages import regex, word_set
from engram.text.terms import STOP_WORDS
from engram.text.words import is_common_word
from engram.understanding.conflicts import lexicon

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(
    rf"(?:(?![不是对错了在的])[{_UNSPACED}])+|不是|[{_UNSPACED}]"
    rf"|[$€£]?\d+(?:[.,:/-]\d+)*(?: ?(?i:[ap]m)\b|%|{_LETTER}*)"
    rf"|(?:(?<![^\s`\"'(*])[~.]?[/@#])?{_LETTER}+(?:(?:[-./@_]|://|['’](?!s\b)){_LETTER}+)*[+#]*(?:['’]s\b)?"
)
_BREAK = re.compile(r"[,;.!?\n()—–，。！？；]|:(?!\S)|\s-\s")

NEGATORS = word_set("corrections.negators")
_LEAVING = word_set("corrections.leaving")
_CHANGING = frozenset(map(lexicon.key_of, word_set("corrections.changing")))
PRONOUNS = word_set("corrections.pronouns")
SELF = word_set("corrections.first_person")
JOINTS = word_set("corrections.conjunctions")
_NO_VALUE = STOP_WORDS | NEGATORS | PRONOUNS | JOINTS | word_set("corrections.no_value")
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_MONTHS = [word for word, kind in lexicon.KIND_OF.items() if kind == "month"]
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
_SHAPES = {
    "clock": r"\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d|noon|midnight",
    "ordinal": r"\d+(?:st|nd|rd|th)|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth",
    "number": r"[$€£v]?\d.*",
    "address": r".*[/@].*|\w{2,}\.\w{2,}.*",
    "weekday": "<corrections.day>",
    "time of day": "<corrections.time_of_day>",
    "span": r"(?:second|minute|hour|day|week|month|year)s?",
    "times": r"once|twice",
    "season": r"spring|summer|autumn|winter",
}
_SHAPE = regex("|".join(f"({shape})" for shape in _SHAPES.values()))
_PETS = frozenset(map(lexicon.key_of, word_set("corrections.pets")))
_OTHER_PEOPLE = lexicon.keys("boss landlord fiance fiancee peer client")
_AUXILIARIES = lexicon.AUXILIARIES | lexicon.listed("isnt arent wasnt werent doesnt didnt hasnt cant wont")
_AFTER_IS = lexicon.DETERMINERS | lexicon.PREPOSITIONS
_PAST = re.compile(r"\w+[^e]ed")
NUMERIC = frozenset({"clock", "ordinal", "number"})


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case, without apostrophes."""
    start: int
    end: int
    key: str
    """Equal for the forms of a word, and for the spellings of a number."""
    kind: str | None
    """Words of one kind can stand in for each other. `name` is any word that is not everyday English."""
    clause: int
    capital: bool = False
    denied: bool = False
    owns: bool = False
    """It ends in 's."""

    @property
    def is_value(self) -> bool:
        return self.text not in _NO_VALUE

    @property
    def is_verb(self) -> bool:
        return self.kind is None and (self.key in lexicon.VERBS or self.is_past)

    @property
    def is_past(self) -> bool:
        return self.text in lexicon.IRREGULAR_PAST or (self.kind is None and bool(_PAST.fullmatch(self.text)))


@lru_cache(maxsize=2_000)
def read_words(text: str) -> tuple[Word, ...]:
    words: list[Word] = []
    clause = end = 0
    for match in _WORD.finditer(text):
        gap, end = text[end : match.start()], match.end()
        plain = match[0].lower().replace("'", "").replace("’", "")
        plain = re.sub(r"['’]ll$", "", match[0].lower()) if plain in ("shell", "hell", "well") else plain
        is_title = bool(words) and words[-1].text in ("dr", "mr", "mrs", "ms", "st")
        clause += bool(_BREAK.search(gap) and not is_title) or plain in JOINTS
        owns = match[0].endswith(("'s", "’s")) and plain not in _NO_VALUE
        written = match[0][:-2] if owns else match[0]
        plain = plain[:-1] if owns else plain
        opens = not words or bool(re.search(r"[.!?\n:]", gap))
        kind = _kind(plain, written[0].isupper() and not opens)
        if month := month_of_date(text, *match.span()):
            plain, kind = _MONTHS[month - 1], "month"
        start = match.start()
        word = Word(
            plain,
            start,
            start + len(written),
            _key(plain, kind),
            kind,
            clause,
            written[0].isupper(),
            owns=owns,
        )
        words.append(replace(word, denied=True) if _is_denied(word, words) else word)
    return tuple(words)


def occurrences(value: str, words: Sequence[Word]) -> list[Sequence[Word]]:
    """Each place where `value` stands as whole words, so that 5432 is not found in 15432."""
    keys = [word.key for word in read_words(value)]
    runs = (words[start : start + len(keys)] for start, word in enumerate(words) if keys[:1] == [word.key])
    return [run for run in runs if [word.key for word in run] == keys]


def subject_of(clause: Sequence[Word]) -> Sequence[Word]:
    """The words before the verb. Empty for a fragment or an order."""
    clause = clause[1:] if clause and clause[0].text in JOINTS else clause
    for place, word in enumerate(clause):
        if word.text in PRONOUNS:
            return clause[: place + 1]
        after = clause[place + 1].text if place + 1 < len(clause) else None
        is_noun = not place or clause[place - 1].text in lexicon.DETERMINERS or after in (None, *lexicon.BE)
        if word.text in _AUXILIARIES or (word.is_verb and not is_noun):
            return clause[:place]
        if word.owns and after in _AFTER_IS:  # "Tom's my cousin".
            return clause[: place + 1]
    return ()


def affirms(text: str, value: str) -> bool:
    return any(not run[0].denied for run in occurrences(value, read_words(text)))


def _kind(word: str, capital: bool) -> str | None:
    if word in _NO_VALUE:
        return None
    if shape := _SHAPE.fullmatch(_NUMBER_WORDS.get(word, word)):
        return list(_SHAPES)[(shape.lastindex or 1) - 1]
    if word == "go" and capital:
        return lexicon.KIND_OF["golang"]
    word = lexicon.SAME_WORD.get(word) or lexicon.IN_ENGLISH.get(word, word)
    key = lexicon.key_of(word)
    if word in lexicon.KIND_OF and (word != "may" or capital):
        return lexicon.KIND_OF[word]
    if word in lexicon.LANGUAGES:
        return "language"
    if key in _PETS:
        return "pet"
    if key in lexicon.PEOPLE or key in _OTHER_PEOPLE:
        return "relation"
    if (
        key in lexicon.JOBS
        and not word.endswith(("ed", "ing", "s"))
        and (key not in lexicon.VERBS or word.endswith("er"))
    ):
        return "job"
    return "name" if capital or not (is_common_word(word) or word.endswith("ed")) else None


def _key(word: str, kind: str | None) -> str:
    if kind not in NUMERIC:
        return lexicon.key_of(lexicon.IN_ENGLISH.get(word, word))
    return re.sub(
        r"^[$€£v]|,(?=\d{3})|(?::00)? ?[ap]m$|:00$|(?<=\d)(?:st|nd|rd|th)$", "", _NUMBER_WORDS.get(word, word)
    )


def _is_denied(word: Word, before: Sequence[Word]) -> bool:
    """Whether the word is negated: "not on port 5432", "left Acme", "moved from Vim"."""
    if not word.is_value:
        return False
    passed: list[Word] = []
    for earlier in reversed(before[-7:]):
        if earlier.clause != word.clause or earlier.text in PRONOUNS:
            return False
        if earlier.text in NEGATORS or earlier.text in _LEAVING:
            between = [other.text for other in passed]
            moved_on = earlier.text in _LEAVING and {"for", "to", "in", "on", "at"} & set(between)
            is_idiom = between[-1:] in (
                ["only"],
                ["just"],
                ["sure"],
                ["mind"],
                ["forget"],
                ["till"],
                ["until"],
            )
            is_instead = earlier.text in ("instead", "rather", "longer") and not (
                between[-1:] in (["of"], ["than"]) or any(other.text == "no" for other in before[-7:])
            )
            return not (moved_on or is_idiom or is_instead) and sum(other.is_value for other in passed) <= 2
        if earlier.text in ("from", "dari") and not any(other.text in ("to", "ke") for other in passed):
            return any(other.key in _CHANGING for other in before[-9:])
        passed.append(earlier)
    return False

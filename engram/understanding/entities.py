"""The people, projects, products, places and organisations that a text names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from engram.text.dates import MONTHS, WEEKDAYS, month_of_date
from engram.text.languages import regex, word_set
from engram.text.words import is_common_word

_MAX_WORDS = 5
_MAX_ENTITIES = 20
_SKIPPED = re.compile(
    r"https?://\S+|www\.\S+|(?<!\S)[^\s@]{1,64}@\S+|(?<!\S)[~.]?/\S+|```.*?(?:```|\Z)", re.DOTALL
)
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+(?:[-.&'’][^\W{_CJK}]+)*(?:\+\+|#)?")
_POSSESSIVE = re.compile(
    r"['’](?:s|m|ve|d|ll|re)$|-(?:based|like|style|powered|only|compatible|related|hosted|nya)$"
)
_KIND_WORDS = word_set("entities.kinds")
_TITLES = word_set("entities.titles")
_COMPANY_FORMS = frozenset({"inc", "ltd", "llc", "gmbh", "corp"})
_PARTICLES = frozenset({"of", "de", "van", "von", "der", "da", "del", "bin", "al"})
_FUNCTION_WORDS = word_set("entities.function_words")
_NEVER = frozenset(
    {
        *_FUNCTION_WORDS,
        *_KIND_WORDS,
        *_TITLES,
        *WEEKDAYS,
        *(f"{day}s" for day in WEEKDAYS),
        *MONTHS,
        *word_set("names.languages"),
        *word_set("entities.often_capitalised"),
    }
    - word_set("entities.countries")
    - word_set("dates.also_names")
)
# What follows a name that opens a sentence, as against an unfamiliar ordinary word.
_PREDICATE = regex("<entities.predicate>$")
_SAID_OF_NAMES = regex("<entities.said_of_names>")
_NO_NAME = regex("<entities.no_name>")
_ALSO_FIRST_NAMES = frozenset({"will", "may", "april", "june", "august"})
_NAMING = regex(r"\b<entities.named>$", re.I)
_BEFORE_NAMES = regex(r"\b<entities.before_names>$")
_NO_LOWER_CASE_NAME = regex("<entities.no_lower_case_name>|^<names.groups>$|^<names.not_names>$")
_FAMILIAR = frozenset(
    name for name in word_set("names.familiar") if len(name) > 2 and not is_common_word(name)
)
_DETERMINERS = frozenset(
    {"a", "an", "the", "my", "our", "your", "this", "that", "some", "to", "i", "we", "you"}
)
_CAPITALISES_NOUNS = word_set("entities.capitalises_nouns")


class _Word(NamedTuple):
    text: str
    """Without a possessive ending."""
    start: int
    opens_sentence: bool
    joins_previous: bool
    is_possessive: bool

    @property
    def lower(self) -> str:
        return self.text.lower()


@lru_cache(maxsize=50_000)
def entity_key(name: str) -> str:
    """Equal for spellings of one entity: "the Harbor project", "Project Harbor" and "harbor's"."""
    words = _POSSESSIVE.sub("", name.strip().casefold()).replace("-", " ").replace("_", " ").split()
    for edge, optional in ((0, {"the"}), (0, _KIND_WORDS), (-1, _KIND_WORDS), (-1, _COMPANY_FORMS)):
        if len(words) > 1 and words[edge].rstrip(".") in optional:
            del words[edge]
    letters = unicodedata.normalize("NFKD", "".join(words))
    # Only Latin accents go: in other scripts a combining mark makes another letter.
    return "".join(
        c for c in letters if c.isalnum() or c in "+#" or (c > "\u036f" and unicodedata.category(c)[0] == "M")
    )


def best_spelling(spellings: Iterable[str]) -> str:
    """The first, unless it is in lower case and another is not."""
    return min(spellings, key=str.islower)


def find_entities(text: str, known: Mapping[str, str]) -> list[str]:
    """Names in order of appearance. `known` maps `entity_key` to the spelling that the scope already uses."""
    words = _words(text)
    capitals_tell = _capitals_mark_names(words)
    found: dict[str, str] = {}
    index = 0
    while index < len(words) and len(found) < _MAX_ENTITIES:
        new_end = _new_name_end(words, index, capitals_tell)
        known_end = _known_name_end(words, index, known) if known else index
        end = max(new_end, known_end)
        first = words[index]
        is_month = end == index + 1 and month_of_date(text, first.start, first.start + len(first.text))
        if end > index and not is_month:
            name = text[first.start : words[end - 1].start + len(words[end - 1].text)]
            key = entity_key(name)
            found.setdefault(key, best_spelling([known.get(key, name), name]))
        index = max(end, index + 1)
    return list(found.values())


def _words(text: str) -> list[_Word]:
    text = _SKIPPED.sub(lambda match: "," * len(match[0]), text)
    words: list[_Word] = []
    end = 0
    for match in _WORD.finditer(text):
        gap, bare = text[end : match.start()], _POSSESSIVE.sub("", match[0])
        after_title = bool(words) and gap == ". " and words[-1].lower in _TITLES
        opens = not words or (
            (not after_title and any(mark in gap for mark in '.!?:\n|•"“–—')) or " - " in gap
        )
        joins = bool(words) and (gap in (" ", "") or after_title) and not words[-1].is_possessive
        words.append(_Word(bare, match.start(), opens, joins, bare != match[0]))
        end = match.end()
    return words


def _capitals_mark_names(words: Sequence[_Word]) -> bool:
    """Whether a capital suggests a name here: not in Title Case, in shouting or in German."""
    if len(_CAPITALISES_NOUNS.intersection(word.text for word in words)) > 1:
        return False
    inner = [word for word in words if not word.opens_sentence and len(word.text) > 3]
    ordinary = [word for word in inner if is_common_word(word.text)]
    capitalised = sum(word.text[0].isupper() for word in ordinary)
    has_verb = any(word.text in ("is", "are", "was", "I", "am") for word in words)
    return has_verb or not capitalised or sum(word.text.islower() for word in inner) * 3 > capitalised


def _known_name_end(words: Sequence[_Word], start: int, known: Mapping[str, str]) -> int:
    if words[start].lower in _FUNCTION_WORDS and words[start].text.islower():
        return start
    for end in reversed(list(_ends(words, start))):
        run = words[start:end]
        spelling = known.get(entity_key(" ".join(word.text for word in run)))
        if spelling and (len(run) == len(spelling.split()) > 1 or not _is_ordinary_use(words, start, end)):
            return end
    return start


def _ends(words: Sequence[_Word], start: int) -> Iterator[int]:
    for end in range(start + 1, min(start + _MAX_WORDS, len(words)) + 1):
        yield end
        if end < len(words) and not words[end].joins_previous:
            return


def _is_ordinary_use(words: Sequence[_Word], start: int, end: int) -> bool:
    """Whether a known name, such as Apple or Will, is a plain word here: "an apple", "will do"."""
    word = words[start]
    if end - start > 1:
        return any(other.lower in _FUNCTION_WORDS for other in words[start:end])
    if word.text[0].isupper() and not word.opens_sentence:
        return False
    if word.lower in _NEVER or (len(word.text) < 3 and is_common_word(word.text)):
        return not (word.text[0].isupper() and _has_predicate(words, start))
    before = words[start - 1].lower if word.joins_previous else ""
    is_modifier = before in ("the", "our") and end < len(words) and words[end].lower not in _FUNCTION_WORDS
    return (
        is_common_word(word.text)
        and before in _DETERMINERS
        and not (is_modifier and words[end].joins_previous)
    )


def _new_name_end(words: Sequence[_Word], start: int, capitals_tell: bool) -> int:
    if not _starts_name(words, start, capitals_tell):
        return start
    end = start + 1
    for after in list(_ends(words, start))[1:]:
        word = words[after - 1]
        if word.text in _PARTICLES and (word.text != "of" or is_common_word(words[after - 2].text)):
            continue
        if words[start].text.islower() and words[start].lower not in _TITLES:
            break
        is_part = (
            _is_name_shaped(word.text)
            if not capitals_tell
            else word.text[0].isupper() and word.lower not in _NEVER
        )
        if not is_part:
            break
        end = after
    is_no_name = words[start].lower in _NEVER and not _is_word_used_as_name(words, start)
    return start if end == start + 1 and is_no_name else end


def _starts_name(words: Sequence[_Word], index: int, capitals_tell: bool) -> bool:
    word = words[index]
    before = words[index - 1].lower if word.joins_previous else ""
    after = words[index + 1] if index + 1 < len(words) and words[index + 1].joins_previous else None
    before_capital = bool(after and after.text[0].isupper() and after.lower not in _NEVER)
    if word.opens_sentence and capitals_tell and _is_word_used_as_name(words, index):
        return True
    if word.lower in _NEVER:
        return before_capital and capitals_tell and word.text[0].isupper() and word.lower in {"new", *_TITLES}
    if len(word.text) < 2 or word.text[0].isdigit():
        return False
    if word.text.islower():
        return _is_lower_case_name(words, index)
    if not word.text[0].isupper() or _has_inner_capital(word.text):
        return _has_inner_capital(word.text)
    if word.text.isupper() and is_common_word(word.text) and len(word.text) > 3:
        return False
    if before in _KIND_WORDS or (after and after.text in _KIND_WORDS and not word.opens_sentence):
        return True
    if not capitals_tell:
        return _is_name_shaped(word.text)
    if not word.opens_sentence:
        return True
    return _is_name_shaped(word.text) and (
        before_capital or not after or word.is_possessive or _has_predicate(words, index)
    )


def _is_lower_case_name(words: Sequence[_Word], index: int) -> bool:
    """With no capital to go by, it takes an unusual word in a place where names stand."""
    word = words[index]
    if word.text in _FAMILIAR:
        return True
    if is_common_word(word.text):
        return False
    before = (
        " ".join(other.lower for other in words[max(0, index - 4) : index]) if word.joins_previous else ""
    )
    if _NAMING.search(before):
        return True
    if len(word.text) < 3 or not word.text.isalpha() or _NO_LOWER_CASE_NAME.search(word.text):
        return False
    following = " ".join(other.lower for other in words[index + 1 : index + 6])
    is_subject = word.opens_sentence or before.endswith((" and", " but", " that", " so"))
    return bool(_BEFORE_NAMES.search(before) or (is_subject and _SAID_OF_NAMES.match(following)))


def _is_word_used_as_name(words: Sequence[_Word], index: int) -> bool:
    """The words after a sentence's first word decide: "Harbor runs on Fly", but "Dinner is at seven"."""
    word = words[index]
    if not word.text.istitle() or _NO_NAME.search(word.lower):
        return False
    following = " ".join(other.lower for other in words[index + 1 : index + 6])
    if word.lower in _NEVER:
        return word.lower in _ALSO_FIRST_NAMES and following.startswith(("is my ", "is our "))
    return word.is_possessive or bool(_SAID_OF_NAMES.match(following))


def _has_predicate(words: Sequence[_Word], index: int) -> bool:
    return index + 1 < len(words) and bool(_PREDICATE.match(words[index + 1].text))


def _has_inner_capital(word: str) -> bool:
    return (
        bool(re.search(r"[a-z][A-Z]", word))
        and "_" not in word
        and (word[0].isupper() or word[1].isupper() or word.endswith("OS"))
    )


@lru_cache(maxsize=50_000)
def _is_name_shaped(word: str) -> bool:
    """Whether the word is capitalised for some other reason than its position."""
    if not word[0].isupper() or word.lower() in _NEVER or len(word) < 2:
        return False
    parts = re.split("[-'’]", word)
    is_derived = re.search(
        r"(?:[a-z]{4}ing|tions?|ments?|ness|ity|ous|ful|less|i[sz]ed?|[a-z]{3}ally|ive|n['’]t)$", word
    )
    return _has_inner_capital(word) or not (
        is_derived or any(is_common_word(part) for part in parts if len(part) > 1)
    )

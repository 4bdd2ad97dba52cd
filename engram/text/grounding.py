"""Cheap checks of whether a model's sentence stays with the text that it was given."""

import re
import unicodedata

from engram.text.languages import by_language, numbered, regex, word_set
from engram.text.sentences import split_sentences
from engram.text.tokens import UNSPACED, is_unspaced, split_words

_BY_LANGUAGE = {code: frozenset(common.split()) for code, common in by_language("words.common").items()}
_FILLER = word_set("words.common") | word_set("words.reporting")
_DIGITS = {word: str(number) for word, number in numbered("words.numbers", 0).items()}
_NEGATION = regex("<words.negations>", re.I)
_ENDING = regex("(?<=...)<words.endings>$|(?<=^us)(?:ing|ed|es|e)$")
_CAPITALISED = re.compile(r"(?<![\w'’])[^\W\d_a-z][^\W\d_]+")


def words(text: str) -> list[str]:
    """In lower case, with numbers apart. Scripts without spaces give pairs of characters.

    Stored profile slots are derived from these, so the result must not change.
    """
    found = []
    folded = unicodedata.normalize("NFKC", text).casefold()
    for word in split_words(re.sub(r"(\d+)|_", r" \1 ", folded)):
        if len(word) > 2 and is_unspaced(word):
            found += [word[start : start + 2] for start in range(len(word) - 1)]
        else:
            found.append(word)
    return found


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut so that most inflections agree."""
    return {_stem(word) for word in words(text) if word not in _FILLER}


def _stem(word: str) -> str:
    word = _DIGITS.get(word, word)
    if word.isdigit():
        return word.lstrip("0") or "0"
    return _ENDING.sub("", word)[:5]


def share_found(claim: str, source: str) -> float:
    """How much of the claim's wording the source has, from 0 to 1."""
    claimed = stems(claim)
    return len(claimed & stems(source)) / len(claimed) if claimed else 0.0


def invents(claim: str, source: str) -> bool:
    """Whether the claim has a name or a number that the source lacks."""
    specifics = stems(" ".join([*re.findall(r"\d+", claim), *_names(claim)]))
    found = stems(source)
    # An abbreviation in the source, such as "Sept", supports the whole word.
    return any(stem.isdigit() or found.isdisjoint({stem[:3], stem[:4]}) for stem in specifics - found)


def _names(text: str) -> list[str]:
    names = []
    for match in _CAPITALISED.finditer(text):
        before = text[: match.start()].rstrip(" \"'(*-")
        opens_sentence = not before or before[-1] in ".!?:;\n"
        is_subject = re.match(r"['’]s\b| (?:is|was|has|lives|works|owns|likes)\b", text[match.end() :])
        if match[0][0].isupper() and (is_subject or not opens_sentence):
            names.append(match[0])
    return names


def negates(text: str) -> bool:
    return bool(_NEGATION.search(text))


def language(text: str) -> str | None:
    """A rough guess from the script or the commonest words. None if neither shows it."""
    letters = [letter for letter in text[:1000] if letter.isalpha()]
    other_script = [letter for letter in letters if letter > "\u036f" and not "\u1e00" <= letter <= "\u1eff"]
    if len(other_script) * 3 > len(letters):
        return "unspaced" if is_unspaced(other_script[0]) else "other script"
    said = words(text[:1000])
    counts = {name: sum(word in common for word in said) for name, common in _BY_LANGUAGE.items()}
    best = max(counts, key=counts.__getitem__)
    if counts[best]:
        return best
    return None if "".join(letters).isascii() else "other"


def is_translation(claim: str, source: str) -> bool:
    claimed, said = language(claim), language(source)
    return claimed is not None and claimed != (said or "en")


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote stands, whatever a model did to its case, spacing and punctuation."""
    quoted = split_words(quote.replace("_", " "))
    parts = [part for word in quoted for part in (word if is_unspaced(word) else [word])][:200]
    if not parts:
        return None
    letter = rf"[^\W_{UNSPACED}]"
    start, end = (
        "" if is_unspaced(part) else edge
        for part, edge in ((parts[0], f"(?<!{letter})"), (parts[-1], f"(?!{letter})"))
    )
    if exact := re.search(start + re.escape(quote.strip()) + end, text):
        return exact.span()
    loose = re.search(start + r"[\W_]{0,20}".join(map(re.escape, parts)) + end, text, re.I)
    return loose.span() if loose else None


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The start and end of the sentences that the range touches."""
    touched = [span for span in split_sentences(text) if span.start < end and start < span.end]
    return (min(start, touched[0].start), max(end, touched[-1].end)) if touched else (start, end)


def closest_sentence(claim: str, text: str) -> str:
    """The sentence of `text` that has most of the claim's words."""
    sentences = (span.of(text) for span in split_sentences(text))
    return max(sentences, key=lambda sentence: share_found(claim, sentence), default="")

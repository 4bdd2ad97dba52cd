"""Whether a model's sentence says what its source says. It may use other words, but no other facts."""

import re
from collections.abc import Sequence

from engram.domain.refusals import Reason
from engram.domain.vectors import Encode
from engram.text import figures
from engram.text import grounding as support
from engram.text.language import is_foreign
from engram.text.languages import word_set
from engram.text.proper_names import missing_names
from engram.text.terms import terms

ENOUGH_OWN_WORDS = 0.6
_CLOSE_COSINE = 0.2
_FRAMING = support.stems(" ".join(word_set("checks.framing")))
_QUOTED = re.compile(r"[\"“]([^\"“”]+ [^\"“”]+)[\"”]")
_SUBJECT_OR_NAME = re.compile(r"(?i:\b(?:the )?users?\b)(?:['’]s)?|(?<=\s)[A-Z][a-z]\w*(?:['’]s)?")
_LIST_ITEM = re.compile(r",| and | or |\d[.)] ")
_EMBEDDED_CHARS = 600


def is_english(text: str) -> bool:
    """Or too short to tell."""
    return support.language(text) in ("en", None) and not is_foreign(text)


def invention(text: str, near: str, everything: str, *, any_case: bool = True) -> Reason | None:
    """What `text` makes up. A name may come from anywhere in `everything`.

    Small numbers turn up all over a conversation, so one that is not `near` counts only from a line that
    shares a word with the text.
    """
    any_case = any_case and is_english(near)
    if missing_names(text, f"{near}\n{everything}", is_english=is_english(text), any_case=any_case):
        return "name"
    if stated := figures.stated(text):
        topic = {stem for stem in telling_stems(text) if not stem.isdigit()}
        related = [row for row in everything.splitlines() if not topic.isdisjoint(support.stems(row))]
        given = figures.given("\n".join([near, *related]))
        if any(given.isdisjoint(figure) for figure in stated if not _counts_its_list(figure, text)):
            return "number"
    quoted = _QUOTED.findall(text)
    return "quote" if any(support.share_found(words, everything) < 1 for words in quoted) else None


def _counts_its_list(figure: figures.Figure, text: str) -> bool:
    """As in "three colours: red, green and blue"."""
    _, colon, listed = text.partition(": ")
    return bool(colon) and str(sum(bool(item.strip()) for item in _LIST_ITEM.split(listed))) in figure


def telling_stems(text: str) -> set[str]:
    return support.stems(text) - _FRAMING or support.stems(text)


def unsaid(text: str, source: str) -> set[str]:
    """The stems that carry the text's meaning, and that the source has in no form."""
    said = set(terms(source))
    in_another_form = (word for word in support.words(text) if not said.isdisjoint(terms(word)))
    return telling_stems(text) - support.stems(source) - support.stems(" ".join(in_another_form))


def share_said(text: str, source: str) -> float:
    """How much of what carries the text's meaning the source has, from 0 to 1."""
    claimed = telling_stems(text)
    return 1 - len(unsaid(text, source)) / len(claimed) if claimed else 0.0


def closeness(text: str, sources: Sequence[str], encode: Encode | None) -> float:
    """The cosine to the closest source, by the English embedder. 0 while there is none."""
    if encode is None:
        return 0
    vectors = encode([text, *(source[:_EMBEDDED_CHARS] for source in dict.fromkeys(sources))])
    return float((vectors[1:] @ vectors[0]).max())


def is_paraphrase(text: str, sources: Sequence[str], encode: Encode | None) -> bool:
    """Names are left out, or any two sentences about Ines would be alike."""
    first, _, rest = text.partition(" ")
    is_name = any(re.search(rf"\w {re.escape(first)}\b", source) for source in sources) and first.istitle()
    bare = _SUBJECT_OR_NAME.sub("", rest if is_name and first != "The" else text)
    return closeness(bare, sources, encode) >= _CLOSE_COSINE

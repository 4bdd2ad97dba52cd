"""The stored facts that a model is shown by number, and what it may say about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from engram.domain.vectors import Encode
from engram.text import grounding as support
from engram.text.chunks import clip_middle
from engram.text.escape import one_line
from engram.text.languages import by_language, regex
from engram.text.polarity import same_state
from engram.text.sentences import hide_quotations
from engram.understanding.facts.clauses import clauses
from engram.understanding.prompts.material import first_that_fit
from engram.understanding.prompts.sources import Source
from engram.understanding.prompts.wording import closeness, invention, is_paraphrase, telling_stems

_KNOWN_CHARS = 5_000
_FACT_CHARS = 400
_SAME_COSINE = 0.8
_CHANGE = regex(r"\b<checks.change>\b")
_SUPPOSING = regex(r"\b<checks.supposing>\b")


@dataclass(frozen=True)
class Known:
    id: str
    text: str
    happened_on: date | None = None
    expires_on: date | None = None
    speaker: str | None = None
    """Who said it, where several people speak."""


def numbered(known: Sequence[Known]) -> list[str]:
    """As many of the first facts as fit."""
    return first_that_fit((_row(number, fact) for number, fact in enumerate(known, 1)), _KNOWN_CHARS)


def _row(number: int, fact: Known) -> str:
    remarks = {"said by": fact.speaker, "on": fact.happened_on, "until": fact.expires_on}
    aside = ", ".join(f"{name} {value}" for name, value in remarks.items() if value)
    return one_line(f"{number}. {clip_middle(fact.text, _FACT_CHARS)}" + (f" ({aside})" if aside else ""))


def is_repeat(text: str, fact: str, encode: Encode | None = None, *, is_claimed: bool = False) -> bool:
    """Whether `text` adds nothing to `fact`. Other words for the same count only if a model says so."""
    ours, theirs = ({stem[:3] for stem in telling_stems(each)} for each in (text, fact))
    alike = bool(ours and theirs) and (ours <= theirs or theirs <= ours)
    if is_claimed:
        alike = ours <= theirs or closeness(text, [fact], encode) >= _SAME_COSINE
    return alike and same_state(text, fact) and not invention(text, fact, fact, any_case=False)


def may_change(fact: Known, text: str, source: Source, encode: Encode | None, *, ends: bool) -> bool:
    """Whether the user said that `fact` has changed. Two statements that merely disagree are a conflict."""
    said = hide_quotations(source.sentence).lower()
    is_asked = not source.accepts and all(part.mood == "question" for part in clauses(said))
    if source.line.role != "user" or is_asked or _SUPPOSING.search(said):
        return False
    shares_words = not telling_stems(fact.text).isdisjoint(telling_stems(f"{text} {source.sentence}"))
    if not (shares_words or is_paraphrase(text, [fact.text], encode)):
        return False
    is_unread = (support.language(source.line.text) or "en") not in by_language("checks.change")
    if is_unread or (ends and fact.expires_on):  # To tell how a plan went is to say that it is over.
        return True
    words = source.basis.lower() if source.accepts else said
    return support.negates(words) or bool(_CHANGE.search(words))

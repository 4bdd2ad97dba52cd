"""What one clause asks for: a name, a language, a style of answer, or a question before an action."""

from dataclasses import dataclass

from engram.base.ids import derive_id
from engram.domain.slots import afresh, family
from engram.text.languages import phrase, word_set
from engram.text.sentences import Span
from engram.text.terms import terms
from engram.understanding.facts import wordings
from engram.understanding.facts.names import states_name

_ONLY = phrase(r"\b<profile.only_ask>")
_NO_ACTION = frozenset(terms(" ".join(word_set("profile.not_the_action"))))
_SEVERAL = phrase(r",|\b(?:<words.or>|<words.and>)\b")
_QUALITY = phrase(r"\b<profile.degree><profile.quality>\b")
_BETWEEN_QUALITIES = phrase(",? (?:(?:<words.and>|<words.or>|<words.but>|n|yet|&) )?")


@dataclass(frozen=True)
class ProfileEntry:
    """One thing that belongs in the profile."""

    slot: str
    """As narrow as the words allow: `style/length` rather than `style`."""
    span: Span
    text: str

    @property
    def family(self) -> str:
        return family(self.slot)


def slot_of(words: str) -> str | None:
    """The slot of one clause, taken by itself."""
    if states_name(words):
        return "name"
    if wordings.LANGUAGE.match(words):
        return "language"
    if wordings.ASK_FIRST.match(words):
        return _asking_slot(words)
    if wordings.LASTING_STYLE.match(words) or wordings.STYLE.match(words):
        return style_slot(words)
    return None


def slot_in_introduction(words: str) -> str | None:
    """The slot of a clause that matches no known phrase, but stands among preferences."""
    subject = next((name for name, rule in wordings.IN_INTRODUCTION.items() if rule.match(words)), None)
    if subject == "ask_first":
        return _asking_slot(words)
    return style_slot(words) if subject == "style" else subject


def style_slot(words: str) -> str:
    """The facet that `words` name first."""
    found = [
        (match.start(), name) for name, facet in wordings.FACETS.items() if (match := facet.search(words))
    ]
    return f"style/{min(found)[1]}" if found else "style/other"


def by_facet(entry: ProfileEntry) -> list[ProfileEntry]:
    """Splits "short and casual" in two, so that a later preference can replace either alone."""
    if entry.family != "style":
        return [entry]
    text = entry.text
    listed: list[Span] = []
    for match in _QUALITY.finditer(text):
        if listed and not _BETWEEN_QUALITIES.fullmatch(text, listed[-1].end, match.start()):
            break
        listed.append(Span(*match.span()))
    facets: dict[str, Span] = {}
    for span in listed:
        slot = style_slot(span.of(text))
        is_continued = bool(facets) and slot == list(facets)[-1]
        facets[slot] = Span(facets[slot].start, span.end) if is_continued else facets.get(slot, span)
    if len(facets) < 2:
        return [entry]
    before, after = text[: listed[0].start], text[listed[-1].end :]
    return [ProfileEntry(slot, entry.span, before + span.of(text) + after) for slot, span in facets.items()]


def _asking_slot(words: str) -> str:
    """The action, then what it is done to: a rule on deleting replaces one on deleting files."""
    action = [term for term in terms(words) if term not in _NO_ACTION]
    # A rule on several actions must outlive a change to one of them.
    steps = [sorted(action)] if action and _SEVERAL.search(words) else action
    slot = "/".join(["ask_first", *(derive_id(step)[:8] for step in steps)])
    return afresh(slot) if _ONLY.search(words) else slot

"""What matching needs to know of a stored statement: its parts, whom it is about, and its tense."""

import re

from engram.domain.record import Record
from engram.text.languages import phrase
from engram.understanding.changes.naming import Name, name_of
from engram.understanding.conflicts import lexicon
from engram.understanding.corrections.swaps import meaning
from engram.understanding.corrections.wording import as_stated
from engram.understanding.corrections.words import read_words, subject_of

SELF = phrase(r"^(?:<changes.opening> )*(?:<corrections.first_person>\b|(?:the )?user )")
_LISTING = phrase(
    r"(?P<lead>(?:\S+ ){1,2}<changes.listing>) (?P<one>(?:(?! (?:on|with|every) )[^,])+)"
    r" <words.and> (?P<other>[^,]+)"
)
_FOR = phrase(r" <validity.for> ")
_JOINT = phrase(r",? <words.and> (?=<changes.opens_statement>\b)|; |(?<!\b\w\w)\. ")


def stated(fact: Record) -> str:
    """Without what a correction denies, and with "I" where a model wrote the speaker's name."""
    text = as_stated(meaning(fact.text)) if fact.type == "correction" else fact.text
    name = re.escape(fact.speaker or "") if fact.speaker != fact.sender else ""
    return re.sub(rf"^{name} ", "I ", re.sub(rf"^{name}['’]s ", "my ", text)) if name else text


def parts_of(text: str) -> list[str]:
    """ "I live in Berlin and work at Acme" states two things, which can end apart."""
    first, *rest = _JOINT.split(text)
    if not rest and (listed := _LISTING.fullmatch(text)) and _are_things(listed):
        return [f"{listed['lead']} {listed[name]}" for name in ("one", "other")]
    opens_with_verb = [bool(words := read_words(part)) and words[0].is_verb for part in rest]
    if not (self := SELF.match(first)):
        return [text] if any(opens_with_verb) else [first, *rest]
    subject = re.sub(r"(?<=\b[iI])(?:m|ve)$", "", self[0].strip())
    return [first, *(f"{subject} {p}" if verb else p for p, verb in zip(rest, opens_with_verb, strict=True))]


def _are_things(listed: re.Match[str]) -> bool:
    """Not "for tests and builds", which is one use."""
    purposes = {bool(_FOR.search(listed[name])) for name in ("one", "other")}
    return len(purposes) == 1 and bool(name_of(listed["other"]).own)


def subject_in(text: str) -> Name:
    """Empty for the speaker, and where there is no verb."""
    words = () if SELF.match(text) else read_words(text)
    subject = subject_of([word for word in words if word.clause == words[0].clause]) if words else ()
    return name_of(text[: subject[-1].end] if subject else "")


def is_past(text: str) -> bool:
    """By its first verb."""
    for word in read_words(text):
        if (
            word.text in lexicon.AUXILIARIES
            or word.text == "im"
            or text[word.start : word.end].endswith("'re")
        ):
            return text[word.start : word.end].lower() in ("was", "were", "had", "did")
        if word.is_verb:
            return word.is_past
    return False

"""What matching needs to know of a stored statement: its parts, whom it is about, and its tense."""

import re
from collections.abc import Sequence

from engram.domain.record import Record
from engram.text.languages import phrase
from engram.understanding.changes.naming import Name, name_of
from engram.understanding.conflicts import lexicon
from engram.understanding.corrections.swaps import meaning
from engram.understanding.corrections.wording import as_stated
from engram.understanding.corrections.words import Word, read_words, subject_of

SELF = phrase(r"^(?:<changes.opening> )*(?:<corrections.first_person>\b|(?:the )?user )")
_LISTING = phrase(
    r"(?P<lead>(?:\S+ ){1,2}<changes.listing>) (?P<one>(?:(?! (?:on|with|every) )[^,])+)"
    r" <words.and> (?P<other>[^,]+)"
)
_FOR = phrase(r" <validity.for> ")
_JOINT = phrase(
    r",? <words.and> (?=(?:<changes.opens_statement>|<changes.goes_on>)\b)|, (?=<changes.goes_on>\b)"
    r"|; |(?<!\b\w\w)\. "
)
_GOES_ON = phrase(r"<changes.goes_on>\b")
_THE_SAME_PERSON = phrase(r"^<changes.same_person>\b")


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
    opens_with_verb = [
        bool(words := read_words(part)) and words[0].is_verb and not _GOES_ON.match(part) for part in rest
    ]
    if not (self := SELF.match(first)):
        if any(map(_THE_SAME_PERSON.match, rest)):
            if not (person := person_in(first)):
                return [text]
            rest = [_THE_SAME_PERSON.sub(lambda _: person, part) for part in rest]
        return [text] if any(opens_with_verb) else [first, *rest]
    if any(map(_THE_SAME_PERSON.match, rest)):
        return [text]
    subject = re.sub(r"(?<=\b[iI])(?:m|ve)$", "", self[0].strip())
    return [first, *(f"{subject} {p}" if verb else p for p, verb in zip(rest, opens_with_verb, strict=True))]


def _are_things(listed: re.Match[str]) -> bool:
    """Not "for tests and builds", which is one use."""
    purposes = {bool(_FOR.search(listed[name])) for name in ("one", "other")}
    return len(purposes) == 1 and bool(name_of(listed["other"]).own)


def subject_in(text: str) -> Name:
    """Empty for the speaker, and where there is no verb."""
    subject = _subject(text)
    return name_of(text[: subject[-1].end] if subject else "")


def person_in(text: str) -> str:
    """The subject as written, if it is a person, a pet or a name, and the speaker is no part of it."""
    subject = _subject(f"{text} today")  # A verb that ends its clause would be taken for a noun.
    is_other = any(word.kind in ("name", "relation", "pet") for word in subject)
    return text[: subject[-1].end] if is_other and not any(map(_is_speaker, subject)) else ""


def _is_speaker(word: Word) -> bool:
    return bool(SELF.match(f"{word.text} "))


def _subject(text: str) -> Sequence[Word]:
    words = () if SELF.match(text) else read_words(text)
    return subject_of([word for word in words if word.clause == words[0].clause]) if words else ()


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

"""A fact as a model reports it, and the checks that it passes to become a `Draft`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, tzinfo
from typing import Annotated

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from engram.base.ids import derive_id
from engram.domain.slots import afresh
from engram.inference.llm.parse import bad_reply
from engram.model.fields import FactType, Priority
from engram.text import grounding as support
from engram.text.chunks import clip_middle
from engram.text.dates import happened_on
from engram.text.escape import one_line
from engram.text.languages import regex
from engram.understanding.facts import rules
from engram.understanding.facts.clauses import clauses
from engram.understanding.facts.profile_entries import style_slot
from engram.understanding.prompts.material import LINE_CHARS
from engram.understanding.types import Draft, Line

FACT_CHARS = 600
_ENOUGH_OWN_WORDS = 0.6
_TYPES: dict[str, FactType] = {
    "preference": "preference",
    "decision": "decision",
    "correction": "correction",
    "insight": "insight",
}
_ONLY_THE_USERS = ("profile", "preference", "correction")
_PRIORITIES: dict[str, Priority] = {"high": "high", "important": "high", "low": "low", "passing": "low"}
_SLOT_LABELS = {"name": "Name", "language": "Language", "style": "Answer style", "ask_first": "Ask first"}
_LIST_NUMBER = re.compile(r"(?<!\S)\d[.)]\s*")
_AGREEMENT = regex(r"\W*<words.yes>\b", re.I)


def _text_or_none(value: object) -> str | None:
    text = one_line(str(value)) if isinstance(value, str | int | float) else ""
    return None if text.lower() in ("", "null", "none", "n/a", "false", "...") else text


def _names(value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    names = (_text_or_none(item.get("name") if isinstance(item, dict) else item) for item in items)
    return [name for name in names if name]


Remark = Annotated[str | None, BeforeValidator(_text_or_none)]
"""An optional detail: a model's odd way of leaving it out does not cost the reply."""


class Claim(BaseModel):
    quote: str = Field(validation_alias=AliasChoices("quote", "evidence"))
    text: str = Field(validation_alias=AliasChoices("text", "fact", "statement"))
    type: Remark = None
    priority: Remark = None
    slot: Remark = None
    happened_on: Remark = None
    entities: Annotated[list[str], BeforeValidator(_names)] = []
    wrong: Remark = None
    right: Remark = None


@dataclass(frozen=True)
class _Source:
    """Where a claim's quote stands."""

    index: int
    line: Line
    quote: str
    sentence: str
    lead_in: str
    """The sentence as far as the quote's end."""
    previous: str


class Gate:
    """Keeps the facts that the lines support. If a model strays from its quote, the quote is kept."""

    def __init__(self, lines: Sequence[Line], background: Sequence[str], zone: tzinfo | None) -> None:
        self._lines = lines
        self._background = background
        self._zone = zone
        self.said = "\n".join(f"{line.speaker or ''} {clip_middle(line.text, LINE_CHARS)}" for line in lines)

    def admit(self, claims: Sequence[Claim]) -> list[Draft]:
        drafts: dict[tuple[str, str | None], Draft] = {}
        verbatim = []
        for claim in claims:
            if (source := self._locate(claim)) and (text := self._wording(claim, source)):
                draft = self._draft(claim, source, text)
                if text == claim.text.strip() or draft.slot:
                    drafts.setdefault((text.casefold(), source.line.speaker), draft)
                else:
                    verbatim.append(draft)
        for draft in verbatim:
            if not any(kept.line == draft.line and kept.quote in draft.text for kept in drafts.values()):
                drafts.setdefault((draft.text.casefold(), self._lines[draft.line].speaker), draft)
        return self._narrow_slots(sorted(drafts.values(), key=lambda draft: draft.line))

    def _narrow_slots(self, drafts: list[Draft]) -> list[Draft]:
        """Gives each preference its own slot, so that two in one message do not replace each other."""
        narrowed = []
        for position, draft in enumerate(drafts):
            siblings = [other.slot for other in drafts if other.line == draft.line and other is not draft]
            is_second = any(
                (other.line, other.slot) == (draft.line, draft.slot) for other in drafts[:position]
            )
            was_asked = draft.line > 0 and "?" in self._lines[draft.line - 1].text
            is_lone = draft.slot == "ask_first" and not was_asked and not any(siblings)
            if is_lone or (is_second and draft.slot in ("style", "ask_first")):
                draft = replace(draft, slot=f"{draft.slot}/{derive_id(support.words(draft.quote))}")
            elif draft.slot == "style" and (facet := style_slot(draft.quote)) != "style/other":
                # A later preference on length must replace this one, and leave one about emoji alone.
                draft = replace(draft, slot=afresh(facet) if was_asked or any(siblings) else facet)
            narrowed.append(draft)
        return narrowed

    def _locate(self, claim: Claim) -> _Source | None:
        quote = re.sub(r"^(?:user|assistant)(?: \([^)]*\))?: ", "", claim.quote)
        needs_user = bool(_slot(claim)) or (claim.type or "").lower() in _ONLY_THE_USERS
        candidates = [
            (index, line)
            for index, line in enumerate(self._lines)
            if line.is_new and (line.role == "user" or not needs_user)
        ]
        # The same words may stand in several lines: the user's come first, and then the named speaker's.
        candidates.sort(
            key=lambda pair: (pair[1].role != "user", (pair[1].speaker or "\0") not in claim.text)
        )
        for index, line in candidates:
            if span := support.find_quote(quote, line.text):
                start, end = support.sentence_around(line.text, *span)
                text = line.text
                previous = self._lines[index - 1].text if index else ""
                sentence = one_line(text[start:end])
                return _Source(index, line, text[slice(*span)], sentence, text[start : span[1]], previous)
        return None

    def _wording(self, claim: Claim, source: _Source) -> str | None:
        text = claim.text.strip()
        if not text or len(text) > FACT_CHARS or "\n" in text:
            return _own_words(source) if text else None
        slot = _slot(claim)
        is_correction = (claim.type or "").lower() == "correction"
        everything = "\n".join([self.said, *self._background])
        translated = support.is_translation(text, source.line.text)
        dates = self._dates(claim, source)
        invented = support.invents(text, f"{everything} {dates}")
        shares_words = support.share_found(text, source.quote) > 0
        if slot and not (invented and slot == "name"):
            return _profile_wording("" if invented else text, slot, source)
        if invented:
            return _own_words(source) if translated and not slot else None
        if not shares_words and not _answers_question(source, text):
            return _own_words(source) if translated else None
        context = everything if is_correction else self.said
        faithful = support.share_found(text, f"{context} {dates}") >= _ENOUGH_OWN_WORDS
        denied = support.negates(source.sentence if support.negates(text) else source.lead_in)
        flipped = not is_correction and denied != support.negates(text)
        if faithful and not flipped:
            return text
        return _own_words(source) if faithful or translated or _states_something(source) else None

    def _dates(self, claim: Claim, source: _Source) -> str:
        """The ways to write the day that the quote means, which a model may have spelt out."""
        day = self._day(claim, source)
        return f"{day:%Y %m %d %A %B}" if day else ""

    def _day(self, claim: Claim, source: _Source) -> date | None:
        if self._zone is None:
            return None
        said_at = source.line.said_at
        for words in (source.quote, source.sentence):
            if day := happened_on(words, said_at, self._zone):
                return day
        with suppress(ValueError):
            day = date.fromisoformat(claim.happened_on or "")
            # Models like to date everything today; their word counts only where our rules cannot read.
            today = said_at.astimezone(self._zone).date()
            if support.language(source.line.text) not in ("en", "id", None) and day != today:
                return day if 1900 <= day.year <= 2200 else None
        return None

    def _draft(self, claim: Claim, source: _Source, text: str) -> Draft:
        slot = _slot(claim)
        kind = "profile" if slot else _TYPES.get((claim.type or "").lower(), "observation")
        priority = _PRIORITIES.get((claim.priority or "").lower(), "medium")
        wrong = right = None
        if kind == "correction":
            wrong = _as_written(claim.wrong, "\n".join([source.previous, self.said, *self._background]))
            right = _as_written(claim.right, source.line.text)
        about = f"{text}\n{source.sentence}"
        written = (_as_written(name, about) for name in claim.entities if support.stems(name))
        names = [name for name in written if name]
        return Draft(
            text=text,
            type=kind,
            line=source.index,
            quote=source.quote,
            priority="high" if kind in ("profile", "correction") else priority,
            slot=slot,
            happened_on=None if slot else self._day(claim, source),
            entities=tuple(dict.fromkeys(name for name in names if len(name) <= 80))[:10],
            wrong=None if wrong == right else wrong,
            right=right,
        )


def refuse_echo(claims: Sequence[Claim], instructions: str, material: str) -> None:
    """Raises if the model copied the prompt's example, which must not pass for "nothing found"."""
    quotes = [claim.quote for claim in claims]
    if quotes and all(f'"quote": "{quote}"' in instructions and quote not in material for quote in quotes):
        raise bad_reply("degenerate")


def _slot(claim: Claim) -> str | None:
    slot = re.sub(r"[ -]", "_", (claim.slot or "").lower())
    valid = re.fullmatch(r"name|language|(?:style|ask_first)(?:/[a-z_]{1,30})?", slot)
    return slot if valid and (claim.type or "profile").lower() in _ONLY_THE_USERS else None


def _profile_wording(text: str, slot: str, source: _Source) -> str | None:
    """A terse answer is often expanded or translated. Then the slot says what the user's own word means."""
    shares_words = support.share_found(text, source.quote) > 0
    if shares_words and len(support.words(text)) > 1 and not _LIST_NUMBER.search(text):
        return text
    if _answers_question(source, text) and support.share_found(text, source.previous) >= _ENOUGH_OWN_WORDS:
        return text
    is_terse = _LIST_NUMBER.search(source.line.text) or support.is_translation(text, source.line.text)
    is_one_answer = len(source.quote) <= FACT_CHARS and not _LIST_NUMBER.search(source.quote, 3)
    own = one_line(_LIST_NUMBER.sub("", source.quote))
    if own and is_one_answer and (shares_words or is_terse):
        return f"{_SLOT_LABELS[slot.partition('/')[0]]}: {own}"
    return None


def _answers_question(source: _Source, text: str) -> bool:
    """A yes or a no takes its meaning from the question before it."""
    answer = _LIST_NUMBER.sub("", source.quote)
    agrees = not support.negates(text) if _AGREEMENT.match(answer) else False
    declines = support.negates(answer) and support.negates(text)
    asked = "?" in source.previous and support.share_found(text, source.previous) > 0
    return source.line.role == "user" and asked and (agrees or declines)


def _own_words(source: _Source) -> str | None:
    sentence = source.sentence
    stands_alone = len(support.words(sentence)) >= 3 and not sentence.endswith(("?", "？"))
    return sentence if stands_alone and len(sentence) <= FACT_CHARS else None


def _states_something(source: _Source) -> bool:
    """Whether the sentence could be a fact by itself, when the model's account of it cannot be trusted."""
    sentence = source.sentence
    if source.line.role != "user" or support.language(sentence) not in ("en", None):
        return True
    if len(support.stems(sentence)) >= 3 and any(part.mood == "statement" for part in clauses(sentence)):
        return True
    return bool(rules.extract([replace(source.line, text=sentence)], UTC).facts)


def _as_written(value: str | None, text: str) -> str | None:
    span = support.find_quote(value, text) if value else None
    return text[slice(*span)] if span else None

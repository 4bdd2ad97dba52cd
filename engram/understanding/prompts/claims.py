"""A fact as a model reports it, and the checks that it passes to become a `Draft`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, tzinfo
from typing import Annotated

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from engram.base.ids import derive_id
from engram.domain.refusals import Reason, Refusal
from engram.domain.slots import afresh
from engram.domain.vectors import Encode
from engram.inference.llm.parse import bad_reply
from engram.model.fields import FactType, Priority
from engram.text import grounding as support
from engram.text.chunks import clip_middle
from engram.text.escape import one_line
from engram.text.polarity import reverses
from engram.understanding.facts import rules
from engram.understanding.facts.clauses import clauses
from engram.understanding.facts.profile_entries import style_slot
from engram.understanding.prompts.days import Days
from engram.understanding.prompts.known import Known, is_repeat, may_change
from engram.understanding.prompts.material import LINE_CHARS
from engram.understanding.prompts.sources import LIST_NUMBER, Source, acceptance, locate
from engram.understanding.prompts.wording import (
    ENOUGH_OWN_WORDS,
    invention,
    is_english,
    is_paraphrase,
    share_said,
)
from engram.understanding.small_talk import is_small_talk
from engram.understanding.types import Draft, Line

FACT_CHARS = 600
_SOME_OWN_WORDS = 0.3
"""Enough in a language that the embedder does not know."""
_TYPES: dict[str, FactType] = {
    "preference": "preference",
    "decision": "decision",
    "correction": "correction",
    "insight": "insight",
}
_ONLY_THE_USERS = ("profile", "preference", "correction")
_PRIORITIES: dict[str, Priority] = {"high": "high", "important": "high", "low": "low", "passing": "low"}
_SLOT_LABELS = {"name": "Name", "language": "Language", "style": "Answer style", "ask_first": "Ask first"}


def _text_or_none(value: object) -> str | None:
    text = one_line(str(value)) if isinstance(value, str | int | float) else ""
    return None if text.lower() in ("", "null", "none", "n/a", "false", "...") else text


def _names(value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    names = (_text_or_none(item.get("name") if isinstance(item, dict) else item) for item in items)
    return [name for name in names if name]


def _numbers(value: object) -> list[int]:
    items = value if isinstance(value, list) else [value]
    return [int(str(item)) for item in items if re.fullmatch(r"[0-9]{1,4}", str(item))]


Numbers = Annotated[list[int], BeforeValidator(_numbers)]
Remark = Annotated[str | None, BeforeValidator(_text_or_none)]
"""An optional detail: a model's odd way of leaving it out does not cost the reply."""


class Claim(BaseModel):
    quote: str = Field(validation_alias=AliasChoices("quote", "evidence"))
    text: str = Field(validation_alias=AliasChoices("text", "fact", "statement"))
    type: Remark = None
    priority: Remark = None
    slot: Remark = None
    happened_on: Remark = None
    expires_on: Remark = None
    repeats: Numbers = []
    updates: Numbers = []
    ends: Numbers = []
    entities: Annotated[list[str], BeforeValidator(_names)] = []
    wrong: Remark = None
    right: Remark = None


class Gate:
    """Keeps the facts that the lines support. If a model strays from its quote, the quote is kept."""

    def __init__(
        self, lines: Sequence[Line], known: Sequence[Known], zone: tzinfo | None, encode: Encode | None = None
    ) -> None:
        """`known` is what the model was shown beside the lines. With no `zone`, nothing is dated."""
        self._lines = lines
        self._known = known
        self._zone = zone
        self._encode = encode
        self._rows = [f"{line.speaker or ''} {clip_middle(line.text, LINE_CHARS)}" for line in lines]
        self.said = "\n".join(self._rows)
        self.refused: list[Refusal] = []

    def admit(self, claims: Sequence[Claim]) -> list[Draft]:
        drafts: dict[tuple[str, str | None], Draft] = {}
        verbatim = []
        for claim in (claim for claim in claims if claim.text.strip()):
            if not (source := self._locate(claim)):
                self._refuse(claim, "quote")
            elif text := self._wording(claim, source):
                draft = self._linked(claim, source, self._draft(claim, source, text))
                if text == claim.text.strip() or draft.slot:
                    drafts.setdefault((text.casefold(), source.line.speaker), draft)
                else:
                    verbatim.append(draft)
        for draft in verbatim:
            if not any(kept.line == draft.line and kept.quote in draft.text for kept in drafts.values()):
                drafts.setdefault((draft.text.casefold(), self._lines[draft.line].speaker), draft)
        return self._narrow_slots(sorted(drafts.values(), key=lambda draft: draft.line))

    def _refuse(self, claim: Claim, reason: Reason) -> None:
        self.refused.append(Refusal(one_line(claim.text), reason))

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

    def _locate(self, claim: Claim) -> Source | None:
        kind, lines = (claim.type or "").lower(), self._lines
        needs_user = bool(_slot(claim)) or kind in _ONLY_THE_USERS
        candidates = [
            at for at, line in enumerate(lines) if line.is_new and (line.role == "user" or not needs_user)
        ]
        # The same words may stand in several lines: the user's come first, and then the named speaker's.
        candidates.sort(
            key=lambda at: (lines[at].role != "user", (lines[at].speaker or "\0") not in claim.text)
        )
        if kind != "decision":
            return locate(claim.quote, lines, candidates)
        # The proposal may be quoted, even from before the new lines. The decision is the user's yes.
        before = [at - 1 for at in candidates if at and not lines[at - 1].is_new]
        source = locate(claim.quote, lines, candidates + before)
        if source and source.line.role == "assistant" and (accepted := acceptance(lines, source)):
            return accepted
        if source and source.line.role == "user":
            # A bare "ok" is said many times: the one that follows the proposal is meant.
            others = (locate(claim.quote, lines, [at]) for at in candidates if source.accepts)
            agreed = [source, *(other for other in others if other and other.accepts)]
            source = max(agreed, key=lambda each: share_said(claim.text, each.basis))
        return source if source and source.line.is_new else None

    def _wording(self, claim: Claim, source: Source) -> str | None:
        text, slot = claim.text.strip(), _slot(claim)
        if len(text) > FACT_CHARS or "\n" in text:
            self._refuse(claim, "unsupported")
            return _own_words(source)
        dates = self._dates(claim, source)
        named = [fact.text for fact in self._shown([*claim.repeats, *claim.updates, *claim.ends])]
        near = "\n".join([self._rows[source.index], source.previous, *named, dates])
        invented = invention(text, near, self._heard(source))
        if slot and not (invented and slot == "name"):
            worded = _profile_wording("" if invented else text, slot, source)
            if worded is None:
                self._refuse(claim, invented or "unsupported")
            return worded
        if not (reason := invented or self._flaw(claim, source, "\n".join([*named, dates]))):
            return text
        self._refuse(claim, reason)
        # Outside English, an everyday word may have been taken for a name.
        is_foreign = support.is_translation(text, source.line.text) or not is_english(text)
        if invented:
            return _own_words(source) if is_foreign and not slot else None
        touches = support.share_found(text, source.quote) > 0
        return _own_words(source) if is_foreign or (touches and _states_something(source)) else None

    def _heard(self, source: Source) -> str:
        """What the assistant answered afterwards supports nothing that a user said."""
        is_users = source.line.role == "user"
        rows = (
            row
            for at, (row, line) in enumerate(zip(self._rows, self._lines, strict=True))
            if not (is_users and at > source.index and line.role == "assistant")
        )
        return "\n".join([*rows, *(fact.text for fact in self._known)])

    def _flaw(self, claim: Claim, source: Source, background: str) -> Reason | None:
        """Why a sentence that invents no name or number still cannot stand."""
        text = claim.text.strip()
        is_correction = (claim.type or "").lower() == "correction"
        answers = _answers_question(source, text)
        basis = f"{source.previous}\n{source.sentence}" if answers else source.sentence
        shares_words = support.share_found(text, basis) > 0
        if is_english(text) and not is_english(source.line.text):
            return None if shares_words else "translated"
        if not (is_english(text) or shares_words) and support.is_translation(text, source.line.text):
            return "translated"
        if is_small_talk(basis) and not set(support.words(text)) <= set(support.words(basis)):
            return "unsupported"
        context = self._heard(source) if is_correction else self.said
        share = share_said(text, f"{context}\n{background}")
        enough = ENOUGH_OWN_WORDS if is_english(source.line.text) else _SOME_OWN_WORDS
        meant = [source.quote, source.sentence, *([source.previous] if answers else [])]
        if not ((shares_words and share >= enough) or is_paraphrase(text, meant, self._encode)):
            return "unsupported"
        is_change = is_correction or claim.ends or claim.updates
        return "opposite" if not (is_change or answers) and reverses(text, source.sentence) else None

    def _shown(self, numbers: Sequence[int]) -> list[Known]:
        return [self._known[number - 1] for number in numbers if 1 <= number <= len(self._known)]

    def _linked(self, claim: Claim, source: Source, draft: Draft) -> Draft:
        """The draft with the known facts that it repeats, updates or ends, as far as that is believed."""
        if draft.slot or draft.wrong:
            return draft  # A slot and a correction replace by rules of their own.
        ended, updated = self._shown(claim.ends), self._shown(claim.updates)
        changed = [
            fact
            for fact in dict.fromkeys([*ended, *updated])
            if may_change(fact, draft.text, source, self._encode, ends=fact in ended)
        ]
        if len(changed) < len({*ended, *updated}):
            self._refuse(claim, "change")
        if changed:
            return replace(
                draft,
                type="observation" if draft.type == "correction" else draft.type,
                replaces=tuple(fact.id for fact in changed),
                is_ending=all(fact in ended for fact in changed),
            )
        for fact in self._shown(claim.repeats):
            if is_repeat(draft.text, fact.text, self._encode, is_claimed=True):
                return replace(draft, repeats=fact.id)
        return draft

    def _dates(self, claim: Claim, source: Source) -> str:
        return Days(source, self._zone).written(*self._days(claim, source)) if self._zone else ""

    def _days(self, claim: Claim, source: Source) -> tuple[date | None, date | None]:
        if self._zone is None or _slot(claim):
            return None, None
        days = Days(source, self._zone)
        day, last = days.day(claim.happened_on), days.last_day(claim.expires_on)
        return day, last and max(last, day or last)

    def _draft(self, claim: Claim, source: Source, text: str) -> Draft:
        slot = _slot(claim)
        kind = "profile" if slot else _TYPES.get((claim.type or "").lower(), "observation")
        priority = _PRIORITIES.get((claim.priority or "").lower(), "medium")
        wrong = right = None
        if kind == "correction":
            wrong = _as_written(claim.wrong, "\n".join([source.previous, self._heard(source)]))
            right = _as_written(claim.right, source.line.text)
        about = f"{text}\n{source.sentence}"
        written = (_as_written(name, about) for name in claim.entities if support.stems(name))
        names = [name for name in written if name]
        day, last_day = self._days(claim, source)
        return Draft(
            text=text,
            type=kind,
            line=source.index,
            quote=source.quote,
            priority="high" if kind in ("profile", "correction") else priority,
            slot=slot,
            happened_on=day,
            expires_on=last_day,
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


def _profile_wording(text: str, slot: str, source: Source) -> str | None:
    """A terse answer is often expanded or translated. Then the slot says what the user's own word means."""
    shares_words = support.share_found(text, source.quote) > 0
    if shares_words and len(support.words(text)) > 1 and not LIST_NUMBER.search(text):
        return text
    if _answers_question(source, text) and support.share_found(text, source.previous) >= ENOUGH_OWN_WORDS:
        return text
    is_terse = LIST_NUMBER.search(source.line.text) or support.is_translation(text, source.line.text)
    is_one_answer = len(source.quote) <= FACT_CHARS and not LIST_NUMBER.search(source.quote, 3)
    own = one_line(LIST_NUMBER.sub("", source.quote))
    if own and is_one_answer and (shares_words or is_terse):
        return f"{_SLOT_LABELS[slot.partition('/')[0]]}: {own}"
    return None


def _answers_question(source: Source, text: str) -> bool:
    """A yes or a no takes its meaning from the question or the proposal before it."""
    answer = LIST_NUMBER.sub("", source.quote)
    if source.line.role != "user" or not support.share_found(text, source.previous):
        return False
    if source.accepts:
        return not reverses(text, support.closest_sentence(text, source.previous))
    return "?" in source.previous and support.negates(answer) and support.negates(text)


def _own_words(source: Source) -> str | None:
    sentence = source.sentence
    stands_alone = len(support.words(sentence)) >= 3 and not sentence.endswith(("?", "？"))
    stands_alone = stands_alone and not is_small_talk(sentence)
    return sentence if stands_alone and len(sentence) <= FACT_CHARS else None


def _states_something(source: Source) -> bool:
    """Whether the sentence could be a fact by itself, when the model's account of it cannot be trusted."""
    sentence = source.sentence
    if source.line.role != "user" or not is_english(sentence):
        return True
    if len(support.stems(sentence)) >= 3 and any(part.mood == "statement" for part in clauses(sentence)):
        return True
    return bool(rules.extract([replace(source.line, text=sentence)], UTC).facts)


def _as_written(value: str | None, text: str) -> str | None:
    span = support.find_quote(value, text) if value else None
    return text[slice(*span)] if span else None

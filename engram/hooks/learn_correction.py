"""`learn-correction`: stores what the user corrected, and supersedes whatever states the old value."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from engram.base.ids import derive_id
from engram.domain.outcome import Edit, Outcome
from engram.domain.payloads import LearnCorrection
from engram.domain.record import Record
from engram.hooks.facts import facts_from
from engram.hooks.follow_change import ChangeFollower
from engram.runtime.engine import Engine
from engram.runtime.episodes import episodes_of
from engram.runtime.search import find
from engram.storage.lance import where
from engram.text.terms import terms
from engram.understanding.conflicts.verdict import is_personal
from engram.understanding.corrections import CORRECTION, contradictions, outdates, without_outdated_lines
from engram.understanding.corrections.detection import correcting_clauses, disagrees, is_correction
from engram.understanding.corrections.reading import (
    MOST_PER_MESSAGE,
    Correction,
    Earlier,
    corrected_name,
    read_corrections,
)
from engram.understanding.corrections.swaps import denials, meaning
from engram.understanding.corrections.wording import as_stated, unquoted
from engram.understanding.corrections.words import affirms
from engram.understanding.facts import rules
from engram.understanding.small_talk import is_small_talk
from engram.understanding.types import Draft, Findings

_LOOK_BACK = 4
"""How many messages back the corrected one may be."""
_RELATED = 15
_MENTIONS = 300


@dataclass
class Lesson:
    """The corrections parsed from a message, before they have superseded anything."""

    facts: list[Record]
    episode: Record
    answered: Record | None
    """The assistant's message, if they dispute it."""


class Learner:
    """Serves one run. It keeps what the run has planned, since one correction may correct the one before."""

    _correctable = where.CURRENT

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._planned: dict[str, Record] = {}
        self._changed: dict[str, Record] = {}
        """What changes have planned. A correction in the same message still retires all that it would."""
        self._sources: dict[str, Record] = {}
        """The message behind each planned correction. Messages of one turn share their time."""

    def understand(self, work: LearnCorrection) -> Lesson | Outcome:
        episode = self._get(work.episode)
        if episode is None or episode.origin != "user":
            return Outcome(skipped="not_the_users_words" if episode else "forgotten")
        if work.is_change:
            return ChangeFollower(self._engine, episode, ChainMap(self._changed, self._planned)).outcome()
        learned = self._learned(episode)
        same = [each for each in learned if not (work.right and each.right) or _has_value(each, work.right)]
        if same or len(learned) == MOST_PER_MESSAGE:
            return _better_wording((same or learned)[0], work)
        before = episodes_of(
            self._engine.memories, episode.thread or "", episode.seq - _LOOK_BACK - 2, episode.seq - 1
        )
        answered = next((each for each in before[::-1][:_LOOK_BACK] if each.role == "assistant"), None)
        said = answered.text if answered else None
        is_certain, is_disputed = is_correction(episode.text, said), disagrees(episode.text)
        if is_disputed and not is_certain and is_small_talk(said or ""):
            # After a bare "Okay.", what "no, 6543" answers is the user's own last statement.
            is_certain = is_correction(episode.text, meaning(self._last_words(episode, before)))
        # A model's word alone makes no correction.
        if work.statement and not (is_certain or is_disputed):
            return Outcome(
                add=[_fact(Draft(work.statement, "observation", 0, episode.text), episode, "model")]
            )

        clauses = correcting_clauses(episode.text, said)
        if answered and is_personal(episode.text) and not _is_for(self._addressed(answered), episode):
            # "I live in Lisbon" does not dispute what was said to somebody else.
            answered = said = None
            if not is_disputed:
                return Outcome(skipped="said_to_another")
        known = self._known(episode, f"{' '.join(clauses)} {(said or '')[:300]}")
        earlier = Earlier(said or "", self._last_words(episode, before), [each.text for each in known])
        found = [] if learned else read_corrections(episode.text, clauses, earlier)
        if work.statement and not any(_is_clear(each, work) for each in found):
            found = _with_models_words(found, work, f"{said}\n{earlier.last}\n{episode.text}")
        if not found:
            return Outcome(skipped="nothing_stated")
        facts = [_correction(each, episode, clauses, work) for each in found]
        if not is_certain and not work.statement:
            facts = [fact for fact in facts if any(_contradicts(fact, other) for other in known)]
            if not facts:
                return Outcome(skipped="no_correction")
        for number, fact in enumerate(facts, len(learned)):
            fact.id = _id_for(episode.id, number)
            self._planned[fact.id], self._sources[fact.id] = fact, episode
        is_wrong = answered and any(_disputes(fact, self._addressed(answered)) for fact in facts)
        return Lesson(facts, episode, answered if is_wrong else None)

    def retire(self, lesson: Lesson | Outcome) -> Outcome:
        """Supersedes what was corrected. Hold the write lock until it is stored, or a fact may slip in."""
        if isinstance(lesson, Outcome):
            return lesson
        outcome = Outcome()
        for fact in lesson.facts:
            self._retire_for(fact, lesson, outcome)
        return outcome

    def _retire_for(self, fact: Record, lesson: Lesson, outcome: Outcome) -> None:
        stale = {lesson.answered.id: lesson.answered} if lesson.answered and not outcome.add else {}
        for other in self._candidates(fact, lesson.episode):
            if not other.is_summary:
                if outdates(fact, self._addressed(other)) or _fills_slot(other, fact):
                    stale[other.id] = other
            elif not (kept := without_outdated_lines(fact, other)):
                outcome.edit.append(Edit(id=other.id, status="superseded"))
            elif kept != other.text:
                outcome.edit.append(Edit(id=other.id, text=kept))
                self._planned[other.id] = other.model_copy(update={"text": kept})
        behind = self._source_messages(list(stale.values()), fact.wrong, lesson.episode)
        stale |= {episode.id: episode for episode in behind}
        for other in stale.values():
            outcome.edit.append(Edit(id=other.id, status="superseded"))
            self._planned[other.id] = other.model_copy(update={"status": "superseded"})
        corrected = [other.id for other in stale.values() if other.kind == "fact"]
        outcome.add.append(fact.model_copy(update={"supersedes": corrected}))

    def _learned(self, episode: Record) -> list[Record]:
        """The corrections that were made of `episode` already."""
        ids = [_id_for(episode.id, number) for number in range(MOST_PER_MESSAGE)]
        found = self._engine.memories.get(ids) | self._planned
        return [found[key] for key in ids if key in found]

    def _get(self, key: str) -> Record | None:
        return self._planned.get(key) or self._engine.memories.get([key]).get(key)

    def _correctable_by(self, episode: Record) -> where.Where:
        """The current memories that `episode` can correct. Other agents' summaries are among them."""
        viewer = self._engine.viewer(episode.scope, episode.agent)
        visible = viewer.visible()
        if episode.agent not in viewer.isolated_agents:
            others = where.negate(where.one_of("agent", sorted(viewer.isolated_agents)))
            visible = where.any_of(visible, where.all_of(where.one_of("scope", viewer.scopes), others))
        earlier = where.between("said_at", None, episode.said_at)
        not_external = where.negate(where.equals(origin="external"))
        return where.all_of(visible, self._correctable, earlier, not_external)

    def _before(self, episode: Record, stored: Iterable[Record]) -> list[Record]:
        """`stored` as this run leaves it, without what came after `episode` or from it."""
        planned = [
            other
            for other in self._planned.values()
            if other.scope == episode.scope and self._engine.shared(other, episode)
        ]
        records = {other.id: self._planned.get(other.id, other) for other in [*planned[::-1], *stored]}

        def is_earlier(other: Record) -> bool:
            place = self._sources.get(other.id, other)
            if place.seq and place.thread == episode.thread:
                return place.seq < episode.seq
            return other.said_at <= episode.said_at and other.evidence != [episode.id]

        return [other for other in records.values() if other.status != "superseded" and is_earlier(other)]

    def _latest(self, condition: where.Where) -> list[Record]:
        """The newest records, which search may miss: they may have no vector yet and share no word."""
        return self._engine.memories.top(condition, ["said_at", "seq"], 2 * _RELATED)

    def _known(self, episode: Record, about: str) -> list[Record]:
        """What the speaker has said before that the correction may be about."""
        own = where.all_of(self._correctable_by(episode), where.equals(origin="user"))
        hits = find(self._engine, about, own, _RELATED)
        records = self._before(episode, [*(hit.record for hit in hits), *self._latest(own)])
        records.sort(key=lambda other: other.kind != "fact")
        return [
            other
            for other in records
            if other.origin == "user" and (_is_for(other, episode) or not is_personal(meaning(other.text)))
        ]

    def _last_words(self, episode: Record, before: Sequence[Record]) -> str:
        last = next(
            (each for each in before[::-1] if each.role == "user" and each.same_person(episode)), None
        )
        return (self._get(_id_for(last.id)) or last).text if last else ""

    def _candidates(self, fact: Record, episode: Record) -> list[Record]:
        visible = self._correctable_by(episode)
        found = self._latest(visible)
        if fact.slot:
            found += self._engine.memories.select(where.all_of(visible, where.equals(slot=fact.slot)))
        for kind in (where.FACTS, where.EPISODES):
            for words, limit in ((fact.wrong or "", _MENTIONS), (fact.text, 2 * _RELATED)):
                rows = self._engine.memories.matching(terms(words), where.all_of(visible, kind), limit)
                found += map(rows.record, range(len(rows)))
        return self._before(episode, found)

    def _addressed(self, record: Record) -> Record:
        """In a group, an assistant's message with the member whom it answers as its sender."""
        if record.role != "assistant" or not record.scope.is_group:
            return record
        before = episodes_of(
            self._engine.memories, record.thread or "", record.seq - _LOOK_BACK - 1, record.seq - 1
        )
        asker = next((each for each in reversed(before) if each.role == "user"), None)
        return (
            record.model_copy(update={"sender": asker.sender, "speaker": asker.speaker}) if asker else record
        )

    def _source_messages(self, stale: Sequence[Record], wrong: str | None, episode: Record) -> list[Record]:
        """The messages that stale facts came from, and the assistant's replies that repeat their value."""
        sources = self._engine.memories.get((key for fact in stale for key in fact.evidence), where.EPISODES)
        otherwise = {key for fact in stale if not affirms(fact.text, wrong or "") for key in fact.evidence}
        said = [each for each in sources.values() if each.id in otherwise or affirms(each.text, wrong or "")]
        asked = [each for each in [*stale, *said] if each.role == "user"][-_RELATED:]
        replies = [
            reply
            for each in asked
            for reply in episodes_of(self._engine.memories, each.thread or "", each.seq, each.seq + 1)
            if reply.role == "assistant" and wrong and affirms(reply.text, wrong)
        ]
        behind = {each.id for each in [*said, *replies]}
        return [each for each in self._before(episode, [*said, *replies]) if each.id in behind]


def _id_for(episode_id: str, number: int = 0) -> str:
    return derive_id(CORRECTION, episode_id, number) if number else derive_id(CORRECTION, episode_id)


def _is_for(record: Record, episode: Record) -> bool:
    """Whether `record` is by or to the speaker of `episode`, as far as can be told."""
    return record.sender is None or record.same_person(episode)


def _fills_slot(other: Record, fact: Record) -> bool:
    """Whether `other` holds an earlier value of the profile slot that `fact` takes."""
    if not fact.slot or other.origin != "user" or not _is_for(other, fact):
        return False
    if other.kind == "fact":
        return other.slot == fact.slot and as_stated(other.text).casefold() != fact.text.casefold()
    entries = [entry for entry in rules.profile_in(other.text) if entry.slot == fact.slot]
    return any(entry.text.casefold() != fact.text.casefold() for entry in entries)


def _fact(draft: Draft, episode: Record, made_by: str) -> Record:
    return facts_from(Findings(made_by, [draft]), [episode], in_log=not episode.imported)[0]


def _correction(found: Correction, episode: Record, clauses: Sequence[str], work: LearnCorrection) -> Record:
    """A correction of the profile is a profile fact, without the old value, so that it takes its slot."""
    quote = " ".join(clauses)
    quote = quote if quote and quote in episode.text else episode.text
    draft = Draft(found.text, "correction", 0, quote, "high")
    words, answered = unquoted(found.text)
    name = corrected_name(found)
    entries = rules.profile_in(f"My name is {name}" if name else as_stated(words))
    if answered and not entries:
        entries = [entry for entry in rules.profile_in(meaning(found.text)) if entry.slot == "name"]
    if entries:
        draft = replace(draft, text=entries[0].text, type="profile", slot=entries[0].slot)
    fact = _fact(draft, episode, "model" if found.text == work.statement else "rules")
    tags = [CORRECTION, "high-priority"]
    return fact.model_copy(update={"wrong": found.wrong, "right": found.right, "tags": tags})


def _contradicts(fact: Record, other: Record) -> bool:
    """Whether `other` is a stored fact whose value `fact` denies by name, or that cannot hold beside it."""
    if other.kind != "fact" or not outdates(fact, other):
        return False
    denied = denials(unquoted(fact.text)[0])
    is_denied = any(affirms(meaning(other.text), swap.wrong) for swap in denied)
    return is_denied or bool(contradictions(fact, other))


def _disputes(fact: Record, answered: Record) -> bool:
    quoted = unquoted(fact.text)[1]
    return outdates(fact, answered) or bool(quoted and quoted in answered.text)


def _has_value(correction: Record | Correction, value: str | None) -> bool:
    return bool(value) and (correction.right == value or affirms(correction.text, value or ""))


def _is_clear(found: Correction, work: LearnCorrection) -> bool:
    """Whether the user's words say by themselves what the model's sentence does."""
    return bool(found.wrong) and not unquoted(found.text)[1] and _has_value(found, work.right or found.right)


def _with_models_words(found: Sequence[Correction], work: LearnCorrection, nearby: str) -> list[Correction]:
    """Merges in the model's wording. Its wrong value counts only if it is `nearby` and rules found none."""
    statement = work.statement or ""
    for each in found:
        if each.wrong and (not each.right or affirms(statement, each.right)):
            return [replace(each, text=statement) if other is each else other for other in found]
    if any(each.wrong for each in found):
        return list(found)
    wrong = work.wrong if work.wrong and work.wrong.casefold() in nearby.casefold() else None
    return [Correction(statement, wrong, work.right)]


def _better_wording(learned: Record, work: LearnCorrection) -> Outcome:
    """Replaces a correction that has to quote its context with the model's self-contained sentence."""
    is_quoting = bool(unquoted(learned.text)[1])
    if work.statement and is_quoting and (not learned.right or affirms(work.statement, learned.right)):
        return Outcome(edit=[Edit(id=learned.id, text=work.statement, made_by="model")])
    return Outcome(skipped="already_learned")

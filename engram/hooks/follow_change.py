"""Part of `learn-correction`: the user says that something moved, is off, is done or is no longer so."""

from collections.abc import Iterator, MutableMapping, Sequence
from datetime import timedelta
from functools import cached_property

from engram.base.ids import derive_id
from engram.domain.fact_life import is_change, may_replace
from engram.domain.outcome import Edit, Outcome
from engram.domain.project import are_apart
from engram.domain.record import ENDING, REFLECTION, UPDATE, Record
from engram.hooks.facts import facts_from
from engram.runtime.engine import Engine
from engram.runtime.episodes import facts_drawn_from
from engram.runtime.search import find
from engram.storage.lance import where
from engram.text.terms import terms
from engram.text.validity import When
from engram.understanding.changes.matching import Matcher, is_about_oneself
from engram.understanding.changes.reading import Change, changes_in
from engram.understanding.changes.rescheduling import new_time, repeats_old_time
from engram.understanding.changes.statements import parts_of
from engram.understanding.corrections import CORRECTION
from engram.understanding.facts.kinds import type_of
from engram.understanding.types import Draft, Findings

_CANDIDATES = 40
_GRACE_PERIOD = timedelta(14)
"""A plan can still be moved or called off for this long after its day."""
_SHORT_MESSAGE = 240
_RESET_FIELDS: dict[str, object] = {"count": 1, "status": "active", "entities": [], "supersedes": []}
_RESET_FIELDS |= dict.fromkeys(("quote", "wrong", "happened_on", "expires_on"))


class ChangeFollower:
    """Supersedes the facts that one message changes. It runs again if an earlier fact is stored late."""

    def __init__(self, engine: Engine, said: Record, planned: MutableMapping[str, Record]) -> None:
        """`said` is an episode, or a fact that was stored directly. `planned` is what its run has decided."""
        self._engine, self._said, self._planned = engine, said, planned
        self._key = said.evidence[0] if said.kind == "fact" else said.id
        stored = [said] if said.kind == "fact" else facts_drawn_from(engine.memories, [said])
        own = {fact.id: fact for fact in [*stored, *planned.values()] if self._key in fact.evidence}
        self._own = [fact for fact in own.values() if not fact.is_summary]
        self._replaced = {key for fact in self._own for key in fact.supersedes}
        self._earlier = where.all_of(
            engine.viewer(said.scope, said.agent).visible(), where.between("said_at", None, said.said_at)
        )

    def outcome(self) -> Outcome:
        outcome = Outcome()
        for readings in changes_in(self._said.text):
            # A program that stores two homes has not said that the first is wrong.
            readings = [each for each in readings if each.kind != "replaced" or self._said.kind != "fact"]
            known = self._known(readings[0]) if readings else []
            for change in readings:
                matcher = Matcher(change, self._said.said_at, self._engine.zone)
                if matched := matcher.facts(known):
                    self._replace([f for f in matched if f.status != "superseded"], matcher, outcome)
                    break
        return outcome if outcome.add else Outcome(skipped="nothing_changed")

    def _known(self, change: Change) -> list[Record]:
        """The candidate facts. They include those already replaced, so that a rerun picks no other."""
        engine, said = self._engine, self._said
        facts = where.all_of(self._earlier, where.FACTS, where.NOT_SUPERSEDED, where.negate(where.SUMMARIES))
        since = said.said_at.astimezone(engine.zone).date() - _GRACE_PERIOD
        dated = where.all_of(facts, where.between("expires_on", since, None))
        lasting = where.all_of(facts, where.OWN_FACTS)
        found = [
            *(hit.record for hit in find(engine, change.words, lasting, _CANDIDATES)),
            *engine.memories.top(lasting, ["said_at"], _CANDIDATES),  # They may have no vector yet.
            *engine.memories.top(dated, ["said_at"], _CANDIDATES),
            *engine.memories.get(self._replaced).values(),
        ]
        planned = [fact for fact in self._planned.values() if engine.shared(fact, said)]
        return list(filter(self._may_change, {fact.id: fact for fact in [*found, *planned]}.values()))

    def _may_change(self, fact: Record) -> bool:
        said = self._said.model_copy(update={"evidence": [self._key]})
        is_elsewhere = are_apart(fact.project, said.project) and not is_about_oneself(fact.text)
        return fact.id in self._replaced or (
            may_replace(said, fact)
            and not is_elsewhere
            and fact.type != "error"
            and not fact.slot
            and REFLECTION not in fact.tags
            and not self._is_later_in_its_turn(fact)
        )

    def _is_later_in_its_turn(self, fact: Record) -> bool:
        return fact.said_at == self._said.said_at and not self._later_messages.isdisjoint(fact.evidence)

    @cached_property
    def _later_messages(self) -> set[str]:
        later = where.all_of(
            where.equals(thread=self._said.thread), where.between("seq", self._said.seq + 1, None)
        )
        return set(self._engine.memories.ids(later))

    def _replace(self, old: Sequence[Record], matcher: Matcher, outcome: Outcome) -> None:
        if not old:
            return
        change = matcher.change
        fact = self._fact_for(change)
        tag = ENDING if change.kind in ("off", "done") else UPDATE
        update = {"supersedes": [each.id for each in old], "tags": list(dict.fromkeys([*fact.tags, tag]))}
        outcome.add.append(fact := fact.model_copy(update=update))
        if change.kind == "moved" and any(time := new_time(change, old[0], self._said, self._engine.zone)):
            self._reschedule(fact, time, outcome)
        self._planned[fact.id] = fact
        for each in old:
            self._planned[each.id] = each.model_copy(update={"status": "superseded"})
            outcome.add += _still_true(each, matcher)
            outcome.edit += [Edit(id=m.id, status="superseded") for m in self._with_old_time(each, matcher)]

    @staticmethod
    def _reschedule(fact: Record, time: When, outcome: Outcome) -> None:
        fact.happened_on, fact.expires_on = time
        outcome.edit.append(Edit(id=fact.id, happened_on=time.day, expires_on=time.last_day))

    def _fact_for(self, change: Change) -> Record:
        """The fact that states the change: a stored one, or else a new one, however unimportant."""
        said, words = self._said, change.span.of(self._said.text)
        ours = set(terms(change.words))
        for fact in sorted(self._own, key=lambda fact: not (is_change(fact) or CORRECTION in fact.tags)):
            if ours <= set(terms(fact.quote or fact.text)):
                return fact
        if change.points_back:
            words = said.text[change.before_start : change.span.end]
        draft = Draft(" ".join(words.split()), type_of(change.words), 0, words)
        return facts_from(Findings("rules", [draft]), [said], in_log=not said.imported)[0]

    def _with_old_time(self, old: Record, matcher: Matcher) -> list[Record]:
        """The short messages between the fact and the change that give its old day or hour."""
        since = where.all_of(
            self._earlier, where.EPISODES, where.CURRENT, where.between("said_at", old.said_at, None)
        )
        rows = self._engine.memories.matching(sorted(matcher.name.own), since, _CANDIDATES)
        found = [
            message
            for message in map(rows.record, range(len(rows)))
            if message.said_at < self._said.said_at
            and len(message.text) <= _SHORT_MESSAGE
            and (message.sender is None or message.same_person(old))
            and repeats_old_time(message.text, matcher.name, old, matcher.change)
        ]
        needed = {key for fact in facts_drawn_from(self._engine.memories, found) for key in fact.evidence}
        return [message for message in found if message.id not in needed]


def _still_true(old: Record, matcher: Matcher) -> Iterator[Record]:
    """The other statements of a fact that made several."""
    parts = parts_of(old.text)
    if not (rest := [part for part in parts if not matcher.is_about(old, part)]) or rest == parts:
        return
    for part in rest:
        new = {"id": derive_id(old.id, part), "text": part, "tags": [*old.tags, UPDATE]}
        yield old.model_copy(update=_RESET_FIELDS | new, deep=True)

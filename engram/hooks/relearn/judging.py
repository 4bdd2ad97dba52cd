"""Comparing one scope's stored facts with those that its messages yield today."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from engram.base.ids import derive_id
from engram.domain.fact_life import is_change
from engram.domain.project import holds_in
from engram.domain.record import WITHDRAWN, Record, fingerprint
from engram.domain.slots import covers
from engram.hooks.relearn.protection import from_the_same_words, protected_ids
from engram.runtime.engine import Engine
from engram.runtime.search import find
from engram.storage.lance import where
from engram.understanding.conflicts.duplicates import plain_form
from engram.understanding.conflicts.eligibility import can_conflict
from engram.understanding.conflicts.verdict import compare
from engram.understanding.corrections import CORRECTION, outdates

_CANDIDATES = 5


@dataclass
class Evidence:
    """What reading the scope's conversations again has found."""

    facts: list[Record] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    """The ids of the messages that were read."""
    corrected: set[str] = field(default_factory=set)
    """Those of them that are superseded."""
    closed: set[str] = field(default_factory=set)
    """The facts that confirm a stored one but may not be added, by id."""


@dataclass
class Verdict:
    withdraw: list[Record] = field(default_factory=list)
    """They should not have been learned, or not in these words."""
    outdated: list[Record] = field(default_factory=list)
    """An added fact supersedes each of these."""
    restore: list[Record] = field(default_factory=list)
    add: list[Record] = field(default_factory=list)

    def applied_to(self, stored: Iterable[Record]) -> list[Record]:
        """The facts as they will be, without the withdrawn."""
        gone = {fact.id for fact in self.withdraw}
        statuses = {f.id: "superseded" for f in self.outdated} | {f.id: "active" for f in self.restore}
        return [
            fact.model_copy(update={"status": statuses[fact.id]}) if fact.id in statuses else fact
            for fact in [*stored, *self.add]
            if fact.id not in gone and WITHDRAWN not in fact.tags
        ]


class Judge:
    def __init__(self, engine: Engine, scope: str, stored: Sequence[Record], evidence: Evidence) -> None:
        """`stored` are the scope's facts of every status, without summaries."""
        self._engine, self._scope, self._evidence = engine, scope, evidence
        self._taken = {fact.id for fact in stored}
        self._stored = [fact for fact in stored if WITHDRAWN not in fact.tags]
        self._own = protected_ids(engine.memories, engine.ledger, scope, self._stored)
        self._found = by_message(evidence.facts)
        self._citing = by_message(self._stored)
        self._superseders: dict[str, set[str]] = defaultdict(set)
        for fact in self._stored:
            for key in fact.supersedes:
                self._superseders[key].add(fact.id)

    def verdict(self) -> Verdict:
        rejected, freed = self._rejected_and_freed()
        kept = [fact for fact in self._stored if fact.id not in rejected]
        new = self._new(kept, rejected, freed)
        replacers = [fact for fact in [*kept, *new] if _can_replace(fact)]
        added_replacers = [fact for fact in new if _can_replace(fact)]
        verdict = Verdict()
        for fact in self._stored:
            is_freed = fact.id in freed
            may_change = is_freed or (self._is_judged(fact) and fact.status != "superseded")
            by = self._replacer(fact, replacers if is_freed else added_replacers) if may_change else None
            if by and by.id not in self._taken:
                by.supersedes.append(fact.id)
            # A rejected correction is withdrawn in any case, or it would go on outdating other facts.
            if fact.id in rejected and (by is None or _can_replace(fact)):
                verdict.withdraw.append(fact)
            elif by and not is_freed:
                verdict.outdated.append(fact)
            elif is_freed and not by and not self._disputes_the_user(fact):
                verdict.restore.append(fact)
        verdict.add = self._without_repeats(new, replacers, verdict.applied_to(self._stored))
        return verdict

    def _is_judged(self, fact: Record) -> bool:
        by_rules = (fact.made_by, fact.origin, fact.source_kind) == ("rules", "user", "conversation")
        by_rules = by_rules and not is_change(fact)  # That was kept for what it ended.
        return by_rules and fact.id not in self._own and self._evidence.read.issuperset(fact.evidence)

    def _rejected_and_freed(self) -> tuple[set[str], set[str]]:
        """The facts that no message yields any more, and those that only such facts had superseded."""
        doubted = [fact for fact in self._stored if self._is_judged(fact) and not self._is_confirmed(fact)]
        # History stays as it is worded, unless it replaced something without cause.
        rejected = {
            fact.id
            for fact in doubted
            if fact.status != "superseded"
            or (_can_replace(fact) and not any(from_the_same_words(new, fact) for new in self._fresh(fact)))
        }
        # Whether a file still has its line is for `sync-workspace` to say.
        superseded = [f for f in self._stored if f.status == "superseded" and f.source_kind != "workspace"]
        while True:
            freed = {f.id for f in superseded if set() < self._superseders[f.id] <= rejected}
            more = {fact.id for fact in doubted if fact.id in freed} - rejected
            if not more:
                return rejected, freed
            rejected |= more

    def _fresh(self, fact: Record) -> list[Record]:
        return [new for key in fact.evidence for new in self._found[key]]

    def _is_confirmed(self, fact: Record) -> bool:
        return any(
            _wording(new) == _wording(fact)
            and (CORRECTION in new.tags, new.slot) == (CORRECTION in fact.tags, fact.slot)
            and (fact.wrong or not new.wrong)
            for new in self._fresh(fact)
        )

    def _new(self, kept: Sequence[Record], rejected: set[str], freed: set[str]) -> list[Record]:
        protected = [f for f in kept if f.slot and f.status != "superseded" and not self._is_judged(f)]
        new = []
        for fact in sorted(self._evidence.facts, key=lambda fact: fact.said_at):
            message = fact.evidence[0]
            others = [other for other in self._citing[message] if other.id not in rejected]
            is_reworded = len(others) < len(self._citing[message])
            if (
                fact.id in self._evidence.closed
                or (message in self._evidence.corrected and not is_reworded)
                or any(self._covers(other, fact, freed) for other in others)
                or any(self._replacer(other, [fact]) for other in protected)
                or self._disputes_the_user(fact)
            ):
                continue
            new.append(with_free_id(fact, self._taken))
        return new

    def _covers(self, stored: Record, new: Record, freed: set[str]) -> bool:
        is_settled = not self._is_judged(stored) or (stored.status == "superseded" and stored.id not in freed)
        return _wording(stored) == _wording(new) or (is_settled and from_the_same_words(new, stored))

    def _replacer(self, fact: Record, replacers: Iterable[Record]) -> Record | None:
        """A later correction of `fact`, or a later value for its slot."""
        for other in replacers:
            is_later = other.said_at >= fact.said_at and set(other.evidence).isdisjoint(fact.evidence)
            if is_later and self._engine.shared(other, fact):
                takes_slot = covers(other.slot, fact.slot) and other.same_person(fact)
                if takes_slot or (other.is_correction and outdates(other, fact)):
                    return other
        return None

    def _disputes_the_user(self, fact: Record) -> bool:
        """Whether it would open a conflict with one of the user's own facts."""
        if not self._own:
            return False
        own = where.all_of(where.equals(scope=self._scope), where.OWN_FACTS, where.one_of("id", self._own))
        encode = self._engine.models.embedder.english()
        pairs = (
            sorted((hit.record, fact), key=lambda each: each.said_at)
            for hit in find(self._engine, fact.text, own, _CANDIDATES)
        )
        return any(can_conflict(a, b) and compare(a.text, b.text, encode) == "conflict" for a, b in pairs)

    def _without_repeats(
        self, new: Sequence[Record], replacers: Sequence[Record], kept: Iterable[Record]
    ) -> list[Record]:
        """Drops duplicates. An outdated fact is kept, as superseded, only if it replaces another."""
        current: dict[str, list[Record]] = defaultdict(list)
        for fact in kept:
            if fact.status != "superseded" and fact.origin == "user":
                current[_wording(fact)].append(fact)
        added = []
        for fact in new:
            alike = current[_wording(fact)]
            if self._replacer(fact, replacers):
                if fact.supersedes or fact.is_correction:
                    added.append(fact.model_copy(update={"status": "superseded"}))
            elif fact.supersedes or not any(self._repeats(fact, other) for other in alike):
                added.append(fact)
                alike.append(fact)
        return added

    def _repeats(self, fact: Record, other: Record) -> bool:
        return (
            (other.sender is None or other.same_person(fact))
            and holds_in(other.project, fact.project)
            and self._engine.shared(other, fact)
            and (other.id in self._own or other.happened_on == fact.happened_on)
        )


def with_free_id(fact: Record, taken: set[str]) -> Record:
    """A copy with an unused id, since the fact that it replaces may hold its usual one."""
    key = fact.id
    while key in taken:
        key = derive_id("relearned", key)
    return fact.model_copy(update={"id": key}, deep=True)


def by_message(facts: Iterable[Record]) -> dict[str, list[Record]]:
    found = defaultdict(list)
    for fact in facts:
        for key in fact.evidence:
            found[key].append(fact)
    return found


def _wording(fact: Record) -> str:
    """Equal for the facts that `detect-conflicts` would merge."""
    return fingerprint(plain_form(fact.text) or fact.text)


def _can_replace(fact: Record) -> bool:
    return fact.is_correction or bool(fact.slot)

"""Working out what outcomes do to the stored records, before anything is written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from engram.domain.importance import strengthened
from engram.domain.outcome import Edit, Outcome
from engram.domain.record import REFLECTION, WITHDRAWN, Record, fingerprint
from engram.domain.slots import covers
from engram.domain.vectors import Vector
from engram.recall.neighbours import fact_context
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.lance.table import id_filters
from engram.storage.ledger.changes import NewChange, Tells
from engram.storage.ledger.conflicts import conflict_id
from engram.text.grounding import invents, share_found
from engram.understanding.corrections import CORRECTION, outdates, without_outdated_lines

_EVIDENCE_KEPT = 500
_SAID = ("conversation", "api")


class Staging:
    """Holds one copy of every record in play, so that later outcomes in a batch see what earlier ones did."""

    def __init__(self, engine: Engine, outcomes: Sequence[Outcome]) -> None:
        self._engine = engine
        self.records: dict[str, Record] = {}
        self.changed: dict[str, Record] = {}
        self.removed: dict[str, Record] = {}
        self.added: list[Record] = []
        self.reworded: set[str] = set()
        self.vectors: dict[str, Vector] = {}
        self.changes: list[NewChange] = []
        self.conflicts: list[tuple[Record, Record]] = []
        self.moot_conflicts: list[str] = []
        self.stored_as: dict[str, str] = {}
        """For each added record, its own id or that of the fact that it strengthened."""
        self._by_wording: dict[tuple[str, str], list[Record]] = defaultdict(list)
        self._with_slots: dict[str, list[Record]] = defaultdict(list)
        self._corrections: dict[str, list[Record]] = defaultdict(list)
        self._load(outcomes)

    def apply(self, outcome: Outcome, *, again: bool) -> None:
        """`again`: a crash may have come between the last attempt's two writes."""
        for record in outcome.add:
            self._add(record.model_copy(deep=record.kind == "fact"), again)
        for edit in outcome.edit:
            self._edit(edit)
        for kept, duplicate in outcome.merge:
            self._merge(kept, duplicate)
        for key in outcome.remove:
            self._remove(key)
        for old, new in outcome.conflicts:
            self._open_conflict(old, new)
        for key, vector in outcome.vectors.items():
            if key in self.records:
                self.vectors[key] = vector
                self.changed[key] = self.records[key]

    def settle(self) -> None:
        """Follow up on facts that went away: their reflections go too, and their conflicts end."""
        gone = {key for key, r in self.changed.items() if r.kind == "fact" and r.status == "superseded"}
        if untrue := {key for key in gone if WITHDRAWN not in self.records[key].tags}:
            derived = where.all_of(where.has_any("tags", [REFLECTION]), where.has_any("evidence", untrue))
            for reflection in self._hold(self._engine.memories.select(where.all_of(derived, where.CURRENT))):
                self._supersede(reflection, "stale")
            self._trim_summaries([self.records[key] for key in untrue if not self.records[key].is_summary])
        if not (gone := gone | set(self.removed)):
            return
        open_ones = self._engine.ledger.conflicts.all_open()
        moot = [conflict for conflict in open_ones if {conflict.old, conflict.new} & gone]
        self.moot_conflicts = [conflict.id for conflict in moot]
        parties = {record.id for pair in self.conflicts for record in pair}
        self.conflicts = [pair for pair in self.conflicts if not {pair[0].id, pair[1].id} & gone]
        disputed = {key for c in open_ones if c not in moot for key in (c.old, c.new)}
        disputed |= {record.id for pair in self.conflicts for record in pair}
        freed = (parties | {key for c in moot for key in (c.old, c.new)}) - gone - disputed
        for record in self._hold(self._engine.memories.get(freed).values()):
            if record.status == "conflicting":
                self._edit(Edit(id=record.id, status="active"))

    def _trim_summaries(self, outdated: Sequence[Record]) -> None:
        """A summary cites the fact, or its message if the fact came later or was merged into another."""
        sources = {fact.id: {fact.id, *fact.evidence} for fact in outdated}
        drawn_from = where.has_any("evidence", {key for keys in sources.values() for key in keys})
        summaries = where.all_of(where.SUMMARIES, where.CURRENT, drawn_from)
        for summary in self._hold(self._engine.memories.select(summaries) if outdated else ()):
            stated = [fact.text for fact in outdated if sources[fact.id].intersection(summary.evidence)]
            lines = summary.text.splitlines()
            kept = [line for line in lines if not any(_states(line, text) for text in stated)]
            if not kept:
                self._supersede(summary, "stale")
            elif kept != lines:
                self._edit(Edit(id=summary.id, text="\n".join(kept)))

    def _load(self, outcomes: Sequence[Outcome]) -> None:
        memories = self._engine.memories
        added = [record for outcome in outcomes for record in outcome.add]
        ids = [record.id for record in added]
        for outcome in outcomes:
            ids += [edit.id for edit in outcome.edit] + outcome.remove + list(outcome.vectors)
            ids += [key for pair in (*outcome.merge, *outcome.conflicts) for key in pair]
        self._hold(memories.get(ids).values())
        facts = [record for record in added if record.kind == "fact" and record.origin != "external"]
        if not facts:
            return
        in_scope = where.all_of(where.one_of("scope", {f.scope for f in facts}), where.FACTS)
        current = where.all_of(in_scope, where.CURRENT)
        # Of every status: a correction that was corrected in turn still outdates what came before it.
        kinds = [where.equals(type="correction"), where.has_any("tags", [CORRECTION])]
        if any(fact.slot for fact in facts):
            kinds.append(where.all_of(where.CURRENT, where.negate(where.equals(slot=None))))
        self._hold(memories.select(where.all_of(in_scope, where.any_of(*kinds))))
        for some in id_filters((fingerprint(f.text) for f in facts if f.source_kind in _SAID), "fingerprint"):
            self._hold(memories.select(where.all_of(current, some)))

    def _hold(self, records: Iterable[Record]) -> list[Record]:
        held = []
        for record in records:
            if record.id not in self.records and record.id not in self.removed:
                self.records[record.id] = record
                if record.kind == "fact" and record.origin != "external":
                    self._by_wording[record.scope, fingerprint(record.text)].append(record)
                    if record.slot:
                        self._with_slots[record.scope].append(record)
                    if record.type == "correction" or record.wrong:
                        self._corrections[record.scope].append(record)
            if record.id in self.records:
                held.append(self.records[record.id])
        return held

    def _add(self, record: Record, again: bool) -> None:
        existing = self.records.get(record.id)
        twin = existing or self._twin(record)
        self.stored_as[record.id] = (twin or record).id
        if twin is None:
            self._hold([record])
            self.changed[record.id] = record
            self._announce(record)
            if record.kind == "fact":
                self._meet_corrections(record)
                self._take_slot(record, record)
        elif existing and again:
            self._announce(existing)
            replaced = self._hold(self._engine.memories.get(existing.supersedes).values())
            self.changes += [NewChange("superseded", old.id) for old in replaced]
        if twin and record.kind == "fact" and self._strengthen(twin, record):
            self._take_slot(twin, record)

    def _announce(self, record: Record) -> None:
        self.added.append(record)
        if record.kind == "fact":
            news = record.type in ("profile", "correction")
            self.changes.append(NewChange("added", record.id, "news" if news else None))

    def _twin(self, fact: Record) -> Record | None:
        """A current fact that says the same, in the same words."""
        if fact.kind != "fact" or fact.source_kind not in _SAID or fact.is_summary:
            return None
        if fact.status == "superseded":
            return None
        for other in self._by_wording.get((fact.scope, fingerprint(fact.text)), ()):
            echo = fact.origin == "agent" and other.origin == "user"
            if (
                self._is_current(other)
                and other.source_kind in _SAID
                and (echo or (other.origin == fact.origin and other.same_person(fact)))
                and (other.type == "correction" or fact.type != "correction")
                and other.project in (None, fact.project)
                and other.happened_on == fact.happened_on
                and other.record == fact.record
                and self._engine.shared(other, fact)
            ):
                return other
        return None

    def _is_current(self, record: Record) -> bool:
        return record.status != "superseded" and record.id not in self.removed

    def _strengthen(self, fact: Record, repeat: Record) -> bool:
        fresh = [key for key in repeat.evidence if key not in fact.evidence]
        if not fresh:
            return False
        fact.evidence = [*fact.evidence, *fresh][-_EVIDENCE_KEPT:]
        fact.tags = list(dict.fromkeys(fact.tags + repeat.tags))
        # An agent that repeats what it was told is no new evidence.
        if repeat.origin != "agent":
            fact.count += repeat.count
            fact.importance = strengthened(fact.importance)
        fact.in_log = fact.in_log or (repeat.in_log and repeat.agent == fact.agent)
        self._note_update(fact)
        return True

    def _meet_corrections(self, fact: Record) -> None:
        """A fact can be extracted after the correction that it lost to."""
        if fact.origin == "external":
            return
        for correction in self._corrections.get(fact.scope, ()):
            if (
                correction is fact
                or correction.id in self.removed
                or WITHDRAWN in correction.tags
                or not self._engine.shared(correction, fact)
            ):
                continue
            earlier = fact.said_at <= correction.said_at and not set(fact.evidence) <= set(
                correction.evidence
            )
            if fact.is_summary:
                kept = without_outdated_lines(correction, fact) if self._is_current(correction) else fact.text
                fact.text = kept or fact.text
                fact.status = fact.status if kept else "superseded"
            elif earlier and outdates(correction, fact):
                self._supersede(fact, "stale", by=correction)
                return

    def _take_slot(self, fact: Record, saying: Record) -> None:
        """`saying` is the latest time that `fact` was said."""
        if not saying.slot or not self._is_current(fact):
            return
        for rival in self._with_slots.get(fact.scope, ()):
            if rival is fact or not (self._is_current(rival) and rival.same_person(fact)):
                continue
            same_breath = bool(set(rival.evidence) & set(saying.evidence)) and not fact.is_summary
            if same_breath or not self._engine.shared(rival, fact):
                continue
            if rival.said_at <= saying.said_at and covers(saying.slot, rival.slot):
                self._supersede(rival, None, by=fact)
            elif rival.said_at > saying.said_at and fact is saying and covers(rival.slot, fact.slot):
                self._supersede(fact, None, by=rival)
                return

    def _supersede(self, record: Record, tells: Tells | None, by: Record | None = None) -> None:
        record.status = "superseded"
        self.changed[record.id] = record
        self.changes.append(NewChange("superseded", record.id, tells))
        if by and record.id not in by.supersedes:
            by.supersedes = [*by.supersedes, record.id]
            self.changed[by.id] = by

    def _edit(self, edit: Edit) -> None:
        if (record := self.records.get(edit.id)) is None:
            return
        fields = edit.model_dump(exclude_none=True, exclude={"id", "also_supersedes"})
        if edit.text not in (None, record.text):
            self.reworded.add(record.id)
        for name, value in fields.items():
            setattr(record, name, value)
        record.supersedes = list(dict.fromkeys(record.supersedes + edit.also_supersedes))
        self.changed[record.id] = record
        if edit.status == "superseded":
            # An edited file is news for the next period; only a correction is worth a cache miss.
            self._supersede(record, None if record.source_kind == "workspace" else "stale")
        elif record.kind == "fact":
            corrected = edit.text is not None and record.is_summary
            self._note_update(record, "stale" if corrected else None)

    def _note_update(self, fact: Record, tells: Tells | None = None) -> None:
        self.changed[fact.id] = fact
        self.changes.append(NewChange("updated", fact.id, tells))

    def _merge(self, kept_id: str, duplicate_id: str) -> None:
        kept, duplicate = self.records.get(kept_id), self.records.get(duplicate_id)
        if kept and duplicate and kept is not duplicate and self._is_current(kept):
            self._strengthen(kept, duplicate)
            self._remove(duplicate_id)

    def _remove(self, key: str) -> None:
        if record := self.records.pop(key, None):
            self.changed.pop(key, None)
            self.removed[key] = record
            if record.kind == "fact":
                self.changes.append(NewChange("removed", key))

    def _open_conflict(self, old_id: str, new_id: str) -> None:
        old, new = self.records.get(old_id), self.records.get(new_id)
        if not (old and new and self._is_current(old) and self._is_current(new)):
            return
        if self._engine.ledger.conflicts.get(conflict_id(old_id, new_id)) is None:
            self.conflicts.append((old, new))
            for record in (old, new):
                self._edit(Edit(id=record.id, status="conflicting"))

    def rows(self) -> list[Record]:
        for record in self.changed.values():
            if record.kind == "fact":
                record.context = fact_context(record)
        return list(self.changed.values())


def _states(line: str, fact: str) -> bool:
    return share_found(fact, line) >= 0.7 and not invents(fact, line)

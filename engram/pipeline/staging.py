"""Applying outcomes to copies of the stored records, by the rules in `fact_life`, before any is written."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from engram.base import clock
from engram.domain import fact_life
from engram.domain.dating import set_days
from engram.domain.outcome import Edit, Outcome
from engram.domain.record import ENDING, REFLECTION, UPDATE, WITHDRAWN, Fact, Record, fingerprint, typed
from engram.domain.vectors import Vector
from engram.pipeline.changes import ANNOUNCES, announces_change
from engram.recall.neighbours import fact_context
from engram.runtime.engine import Engine
from engram.runtime.episodes import saying_nothing_else
from engram.storage.lance import where
from engram.storage.lance.table import id_filters
from engram.storage.ledger.changes import Effect, NewChange
from engram.storage.ledger.conflicts import conflict_id
from engram.understanding.corrections import CORRECTION, outdates, without_outdated_lines

_NO_FIELDS = {"id", "also_supersedes", "never_expires", "no_project"}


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
        self.ended_conflicts: list[str] = []
        self.stored_as: dict[str, str] = {}
        """For each added record, its own id or that of the fact that it strengthened."""
        self._by_wording: dict[tuple[str, str], list[Fact]] = defaultdict(list)
        self._with_slots: dict[str, list[Fact]] = defaultdict(list)
        self._corrections: dict[str, list[Fact]] = defaultdict(list)
        self._changes: dict[str, list[Fact]] = defaultdict(list)
        self._load(outcomes)

    def apply(self, outcome: Outcome, *, again: bool) -> None:
        """`again` is set for a retry, whose records may be stored already and its changes not recorded."""
        for record in outcome.add:
            self._add(typed(record).model_copy(deep=record.kind == "fact"), again)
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
        self._update_by_date()
        self._carry_over_pins()
        gone = {key for key, r in self.changed.items() if r.kind == "fact" and not r.is_current}
        if untrue := {key for key in gone if WITHDRAWN not in self.records[key].tags}:
            derived = where.all_of(where.has_any("tags", [REFLECTION]), where.has_any("evidence", untrue))
            for reflection in self._track(self._engine.memories.select(where.all_of(derived, where.CURRENT))):
                self._supersede(reflection, "stale")
            self._trim_summaries([self.records[key] for key in untrue if not self.records[key].is_summary])
        if not (gone := gone | set(self.removed)):
            return
        stored = self._engine.ledger.conflicts.all_open()
        self.ended_conflicts = [conflict.id for conflict in stored if {conflict.old, conflict.new} & gone]
        pairs = [(c.old, c.new) for c in stored] + [(old.id, new.id) for old, new in self.conflicts]
        self.conflicts = [(old, new) for old, new in self.conflicts if not {old.id, new.id} & gone]
        freed = fact_life.freed_by(gone, pairs)
        for record in self._track(self._engine.memories.get(freed).values()):
            if record.status == "conflicting":
                self._edit(Edit(id=record.id, status="active"))

    def _update_by_date(self) -> None:
        zone = self._engine.zone
        today = clock.now(zone).date()
        ended = {change.id for change in self.changes if change.op == "superseded"}
        successors = {key: record for record in self.changed.values() for key in record.supersedes}
        for fact in [record for record in self.changed.values() if record.kind == "fact"]:
            if (status := fact_life.status_on(fact, today)) != fact.status:
                fact.status = status
                self._note_update(fact, "stale")
            if fact.status != "superseded":
                fact.superseded_on = None
            elif fact.id in ended and not fact.superseded_on:
                by = successors.get(fact.id)
                fact.superseded_on = fact_life.superseded_on(fact, by, zone) if by else today

    def _carry_over_pins(self) -> None:
        """Moves pins to the replacing facts, and flags pinned facts so that open sessions get them."""
        ended = {change.id for change in self.changes if change.op == "superseded"}
        ended &= {key for key, record in self.changed.items() if record.pinned}
        for fact in [record for record in self.changed.values() if record.is_current]:
            fact.pinned |= ENDING not in fact.tags and not ended.isdisjoint(fact.supersedes)
        pinned = {key for key, record in self.changed.items() if record.pinned and record.is_current}
        self.changes = [c._replace(effect="news") if c.id in pinned else c for c in self.changes]

    def _trim_summaries(self, outdated: Sequence[Record]) -> None:
        drawn_from = where.has_any("evidence", {key for f in outdated for key in (f.id, *f.evidence)})
        summaries = where.all_of(where.SUMMARIES, where.CURRENT, drawn_from)
        new = [record for record in self.added if record.is_summary and record.is_current]
        for summary in self._track([*self._engine.memories.select(summaries), *new] if outdated else ()):
            if not (kept := fact_life.lines_still_true(summary, outdated)):
                self._supersede(summary, "stale")
            elif kept != summary.text.splitlines():
                self._edit(Edit(id=summary.id, text="\n".join(kept)))

    def _load(self, outcomes: Sequence[Outcome]) -> None:
        memories = self._engine.memories
        added = [record for outcome in outcomes for record in outcome.add]
        ids = [record.id for record in added]
        ids += [key for record in added if fact_life.is_change(record) for key in record.supersedes]
        for outcome in outcomes:
            ids += [edit.id for edit in outcome.edit] + outcome.remove + list(outcome.vectors)
            ids += [key for pair in (*outcome.merge, *outcome.conflicts) for key in pair]
        self._track(memories.get(ids).values())
        facts = [record for record in added if record.kind == "fact" and record.origin != "external"]
        if not facts:
            return
        in_scope = where.all_of(where.one_of("scope", {f.scope for f in facts}), where.FACTS)
        current = where.all_of(in_scope, where.CURRENT)
        # Of every status: a correction that was corrected in turn still outdates what came before it.
        kinds = [where.equals(type="correction"), where.has_any("tags", [CORRECTION])]
        sources = where.has_any("evidence", {key for fact in facts for key in fact.evidence[:1]})
        kinds.append(where.all_of(where.has_any("tags", [UPDATE, ENDING]), sources))
        if any(fact.slot for fact in facts):
            kinds.append(where.all_of(where.CURRENT, where.negate(where.equals(slot=None))))
        self._track(memories.select(where.all_of(in_scope, where.any_of(*kinds))))
        for some in id_filters(
            (fingerprint(f.text) for f in facts if f.source_kind in fact_life.SPOKEN), "fingerprint"
        ):
            self._track(memories.select(where.all_of(current, some)))

    def _track(self, records: Iterable[Record]) -> list[Record]:
        held = []
        for record in records:
            if record.id not in self.records and record.id not in self.removed:
                self.records[record.id] = record
                if isinstance(record, Fact) and record.origin != "external":
                    self._by_wording[record.scope, fingerprint(record.text)].append(record)
                    if fact_life.is_change(record):
                        self._changes[record.scope].append(record)
                    if record.slot:
                        self._with_slots[record.scope].append(record)
                    if record.is_correction:
                        self._corrections[record.scope].append(record)
            if record.id in self.records:
                held.append(self.records[record.id])
        return held

    def _add(self, record: Record, again: bool) -> None:
        claimed: list[str] = []
        if fact_life.is_change(record):
            claimed, record.supersedes = record.supersedes, []
        if isinstance(record, Fact):
            set_days(record, self._engine.zone)
        elif announces_change(record):
            record.tags = [*record.tags, ANNOUNCES]
        existing = self.records.get(record.id)
        original = existing or (self._repeated_by(record) if isinstance(record, Fact) else None)
        self.stored_as[record.id] = (original or record).id
        if original is None:
            self._track([record])
            self.changed[record.id] = record
            self._announce(record)
            if isinstance(record, Fact):
                self._apply_corrections(record)
                self._take_slot(record, record)
        elif existing and again:
            self._announce(existing)
            replaced = self._track(self._engine.memories.get(existing.supersedes).values())
            self.changes += [NewChange("superseded", old.id) for old in replaced]
        elif not existing and fact_life.extends(record, original):
            original.quote = record.quote
            self._edit(Edit(id=original.id, text=record.text))
        if isinstance(original, Fact) and isinstance(record, Fact) and fact_life.strengthen(original, record):
            self._note_update(original)
            self._take_slot(original, record)
        self._replace(claimed, record, self.records[self.stored_as[record.id]])

    def _replace(self, claimed: Sequence[str], change: Record, stored: Record) -> None:
        """Supersedes the facts that an extractor says `change` ends or updates, where the rules allow."""
        old = [
            fact
            for key in claimed
            if isinstance(fact := self.records.get(self.stored_as.get(key, key)), Fact)
        ]
        allowed = [
            fact
            for fact in old
            if fact is not stored
            and self._engine.shared(fact, change)
            and fact_life.may_replace(change, fact)
        ]
        if not allowed:
            return
        fact_life.take_over(stored, change, allowed, self._engine.zone)
        for fact in allowed:
            self._supersede(fact, "stale", by=stored)
            for message in self._track(saying_nothing_else(self._engine.memories, fact)):
                message.status, self.changed[message.id] = "superseded", message

    def _announce(self, record: Record) -> None:
        self.added.append(record)
        if record.kind == "fact":
            news = record.type in ("profile", "correction")
            self.changes.append(NewChange("added", record.id, "news" if news else None))

    def _interacting(self, fact: Fact, others: Iterable[Fact]) -> Iterator[Fact]:
        """Those of `others` that can affect `fact`: not removed, and visible to the same agents."""
        return (o for o in others if o.id not in self.removed and self._engine.shared(o, fact))

    def _repeated_by(self, fact: Fact) -> Fact | None:
        same_words = self._by_wording.get((fact.scope, fingerprint(fact.text)), ())
        repeated = (o for o in self._interacting(fact, same_words) if fact_life.repeats(fact, o))
        noticed = (o for o in self._changes.get(fact.scope, ()) if fact_life.restates(fact, o))
        return next(chain(repeated, noticed), None)

    def _apply_corrections(self, fact: Fact) -> None:
        for correction in self._interacting(fact, self._corrections.get(fact.scope, ())):
            if not fact_life.can_correct(correction, fact):
                continue
            if fact.is_summary:
                kept = without_outdated_lines(correction, fact)
                fact.text = kept or fact.text
                fact.status = fact.status if kept else "superseded"
            elif outdates(correction, fact):
                self._supersede(fact, "stale", by=correction)
                return

    def _take_slot(self, fact: Fact, latest: Fact) -> None:
        if not latest.slot or fact.id in self.removed:
            return
        for rival in self._interacting(fact, self._with_slots.get(fact.scope, ())):
            if fact.is_current and (loser := fact_life.slot_loser(fact, rival, latest)):
                self._supersede(loser, None, by=rival if loser is fact else fact)

    def _supersede(self, record: Record, effect: Effect | None, by: Record | None = None) -> None:
        record.status = "superseded"
        self.changed[record.id] = record
        self.changes.append(NewChange("superseded", record.id, effect))
        if by and record.id not in by.supersedes:
            by.supersedes = [*by.supersedes, record.id]
            self.changed[by.id] = by

    def _edit(self, edit: Edit) -> None:
        if (record := self.records.get(edit.id)) is None:
            return
        fields = edit.model_dump(exclude_none=True, exclude=_NO_FIELDS)
        if edit.no_project:
            fields["project"] = None
        if edit.never_expires:
            fields["expires_on"] = None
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
            moved = not fields.keys().isdisjoint({"project", "pinned", "expires_on"})
            self._note_update(record, "stale" if corrected or moved else None)

    def _note_update(self, fact: Record, effect: Effect | None = None) -> None:
        self.changed[fact.id] = fact
        self.changes.append(NewChange("updated", fact.id, effect))

    def _merge(self, kept_id: str, duplicate_id: str) -> None:
        kept, duplicate = self.records.get(kept_id), self.records.get(duplicate_id)
        if kept and duplicate and kept is not duplicate and kept.is_current:
            if fact_life.strengthen(kept, duplicate):
                self._note_update(kept)
            self._remove(duplicate_id)

    def _remove(self, key: str) -> None:
        if record := self.records.pop(key, None):
            self.changed.pop(key, None)
            self.removed[key] = record
            if record.kind == "fact":
                self.changes.append(NewChange("removed", key))

    def _open_conflict(self, old_id: str, new_id: str) -> None:
        old, new = self.records.get(old_id), self.records.get(new_id)
        if not (old and new and old.is_current and new.is_current):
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

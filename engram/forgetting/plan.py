"""Working out everything that a request to forget will do, before anything is written."""

from dataclasses import dataclass, field, replace

from engram.base.errors import BadInput, NotFound
from engram.domain.note import RENDERINGS, Note
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE
from engram.forgetting.eraser import Eraser, is_statement
from engram.forgetting.pending import pending_work
from engram.forgetting.reach import Reach, reach_of
from engram.forgetting.tracing import Holdings, add_derived, spare_shared_words, trace_ids, trace_literal
from engram.forgetting.user_files import FILE_MARK, FileHits, backups, imported_files, search_files
from engram.model.requests import ForgetRequest
from engram.recall.neighbours import fact_context, keyword_context
from engram.runtime.engine import Engine
from engram.runtime.places import Place
from engram.runtime.tombstones.wording import words
from engram.storage.lance import where
from engram.storage.lance.table import id_filters


@dataclass
class Plan:
    reach: Reach
    eraser: Eraser
    removed: dict[str, Record] = field(default_factory=dict)
    changed: dict[str, tuple[Record, Record]] = field(default_factory=dict)
    """Records that stay, before and after."""
    removed_notes: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    """Those that stay, as they will be."""
    files: FileHits = field(default_factory=FileHits)

    def shortened(self) -> list[tuple[Record, Record]]:
        return [(before, after) for before, after in self.changed.values() if before.text != after.text]

    def losses(self) -> list[Record]:
        """Every record whose text goes, whole or in part."""
        return [*self.removed.values(), *(before for before, _ in self.shortened())]

    def change(self, record: Record, **fields: object) -> None:
        before, after = self.changed.get(record.id, (record, record))
        if record.id not in self.removed and (after := after.model_copy(update=fields)) != before:
            self.changed[record.id] = before, after


def make_plan(engine: Engine, place: Place, request: ForgetRequest, *, own_only: bool = False) -> Plan:
    if own_only and not request.ids:
        raise BadInput("Only memories that are named by id can be forgotten here. Look their ids up first.")
    reach = reach_of(engine, place, whole_scope=request.all)
    if request.record and reach.home == OWNER_SCOPE and engine.ledger.marks.get(FILE_MARK + request.record):
        reach = _with_scopes_of_import(engine, reach, request.record)
    holdings = Holdings(engine, reach)
    if request.ids:
        plan = Plan(reach, trace_ids(holdings, request.ids, place.user if own_only else None))
    elif request.matching:
        plan = Plan(reach, trace_literal(holdings, request.matching))
    elif request.record:
        plan = Plan(reach, _trace_record(engine, reach, holdings, request.record))
    else:
        plan = Plan(reach, _trace_all(holdings))
    _plan_records(plan, holdings)
    _plan_neighbours(plan, holdings)
    if request.record:
        _plan_comebacks(plan, holdings)
    _plan_files(engine, plan, is_undo=bool(request.record))
    _plan_notes(engine, plan, whole_scope=request.all)
    return plan


def _with_scopes_of_import(engine: Engine, reach: Reach, record: str) -> Reach:
    """One file of chats fills the scopes of many users and groups, and the owner undoes it as one."""
    scopes = set(engine.memories.columns(["scope"], where.equals(record=record))["scope"].to_pylist())
    sql = "SELECT DISTINCT scope FROM work WHERE scope IS NOT NULL AND instr(payload, ?)"
    return replace(reach, scopes=reach.scopes | scopes | set(engine.ledger.db.column(sql, record)))


def _trace_record(engine: Engine, reach: Reach, holdings: Holdings, record: str) -> Eraser:
    eraser = Eraser()
    found = holdings.select(where.equals(record=record), lambda pending: pending.record == record)
    if not found and not any(work.is_from(record) for work in pending_work(engine, reach)):
        raise NotFound(
            "Nothing was forgotten: no memory in this scope comes from that record."
            " `engram facts --json` shows each fact's `source.record`."
        )
    eraser.doomed = {each.id for each in found}
    return eraser


def _trace_all(holdings: Holdings) -> Eraser:
    eraser = Eraser()
    for record in holdings.select(None, lambda _: True):
        eraser.doomed.add(record.id)
        if record.source_kind == "workspace":
            eraser.add_phrase(record.quote or record.text, None)
    return eraser


def _plan_records(plan: Plan, holdings: Holdings) -> None:
    eraser = plan.eraser
    mentions = holdings.mentioning(eraser.probes())
    spare_shared_words(eraser, mentions)
    eraser.doomed |= {record.id for record in mentions if eraser.record(record) is None}
    add_derived(eraser, holdings)
    linked = [*holdings.citing("supersedes", eraser.doomed), *holdings.citing("evidence", eraser.doomed)]
    for record in [*holdings.get(eraser.doomed), *mentions, *linked]:
        if (after := eraser.record(record)) is None:
            plan.removed[record.id] = record
        elif after != record:
            after.context = fact_context(after) if after.kind == "fact" else after.context
            plan.changed[record.id] = record, after


def _plan_notes(engine: Engine, plan: Plan, *, whole_scope: bool) -> None:
    lost = {record.id for record in plan.losses()}
    lines = {" ".join(words(line)) for line in plan.files.lines}
    for note in engine.notes.select(where.one_of("scope", plan.reach.scopes)):
        if whole_scope:
            plan.removed_notes.append(note)
        elif note.kind in RENDERINGS:
            shown = " ".join(words(note.text)) if lines else ""
            is_stale = not lost.isdisjoint(note.evidence) or any(line in shown for line in lines)
            if is_stale or plan.eraser.note(note) != note.text:
                plan.removed_notes.append(note)
        else:
            is_orphan = bool(note.evidence) and plan.removed.keys() >= set(note.evidence)
            if (text := "" if is_orphan else plan.eraser.note(note)) != note.text:
                plan.notes.append(note.model_copy(update={"text": text}))


def _plan_neighbours(plan: Plan, holdings: Holdings) -> None:
    """An episode's `context` holds a copy of the messages around it."""
    lost = {(record.thread, record.seq) for record in plan.losses() if record.kind == "episode"}
    threads = {thread for thread, _ in lost if thread}
    by_place: dict[tuple[str | None, int], Record] = {}
    for some in id_filters(threads, "thread"):
        for episode in holdings.select(where.all_of(some, where.EPISODES), lambda r: r.thread in threads):
            if episode.kind == "episode" and episode.id not in plan.removed:
                by_place[episode.thread, episode.seq] = plan.changed.get(episode.id, (episode, episode))[1]
    for (thread, seq), episode in by_place.items():
        before, after = (thread, seq - 1), (thread, seq + 1)
        if before in lost or after in lost:
            plan.change(episode, context=keyword_context(by_place.get(before), episode, by_place.get(after)))


def _plan_comebacks(plan: Plan, holdings: Holdings) -> None:
    """What an undone import had replaced is current again."""
    replaced = {key for record in plan.removed.values() for key in record.supersedes} - plan.removed.keys()
    for other in holdings.citing("supersedes", replaced):
        if other.id not in plan.removed:
            replaced.difference_update(other.supersedes)
    for record in holdings.get(replaced):
        plan.change(record, status="active")


def _plan_files(engine: Engine, plan: Plan, *, is_undo: bool) -> None:
    losses = plan.losses()
    if plan.reach.home == OWNER_SCOPE and not is_undo:  # Nobody else may search the owner's files.
        quotes = (record.quote or record.text for record in losses if is_statement(record))
        plan.files = search_files(engine, plan.eraser, {tuple(words(quote)) for quote in quotes} - {()})
    records = {r.record for r in losses if r.record and (is_undo or r.source_kind != "workspace")}
    plan.files.paths |= imported_files(engine, records)
    plan.files.paths -= set(map(str, backups(engine)))

"""Working out everything that a request to forget will do, before anything is written."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from engram.base.errors import Forbidden, NotFound
from engram.base.ids import derive_id
from engram.domain.bookmark import without_share
from engram.domain.note import RENDERINGS, Note
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE
from engram.forgetting.boundary import Boundary, boundary_of
from engram.forgetting.eraser import Eraser, is_statement
from engram.forgetting.pending import pending_work
from engram.forgetting.tracing import ScopeRecords, add_derived, spare_shared_words, trace_ids, trace_literal
from engram.forgetting.user_files import FileHits, backups, imported_files, search_files
from engram.model.requests import ForgetRequest
from engram.recall.neighbours import fact_context, keyword_context
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.runtime.tombstones.wording import words
from engram.settings import Settings
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.lance.notes import Notes
from engram.storage.lance.table import id_filters
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.marks import FILE_MARK
from engram.text.grounding import share_found

_STILL_SAID = 0.7


@dataclass
class Plan:
    boundary: Boundary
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

    def change(self, record: Record, /, **fields: object) -> None:
        before, after = self.changed.get(record.id, (record, record))
        if record.id not in self.removed and (after := after.model_copy(update=fields)) != before:
            self.changed[record.id] = before, after


def make_plan(engine: Engine, caller: Caller, request: ForgetRequest, *, own_only: bool = False) -> Plan:
    own_only = own_only or caller.is_scoped_member
    if own_only and not request.ids:
        raise Forbidden("In a group you can forget only what you said, by its id. Look the ids up first.")
    boundary = boundary_of(engine, caller, whole_scope=request.all)
    if (
        request.record
        and not caller.is_scoped
        and boundary.home == OWNER_SCOPE
        and engine.ledger.marks.get(FILE_MARK + request.record)
    ):
        boundary = _with_scopes_of_import(engine.memories, engine.ledger, boundary, request.record)
    in_scope = ScopeRecords(engine.memories, engine.ledger, boundary)
    if request.ids:
        encode = engine.models.embedder.english_if_quick()
        plan = Plan(boundary, trace_ids(in_scope, request.ids, caller.user if own_only else None, encode))
    elif request.matching:
        plan = Plan(boundary, trace_literal(in_scope, request.matching))
    elif request.record:
        plan = _plan_undo(engine.ledger, boundary, in_scope, request.record)
    else:
        plan = Plan(boundary, _trace_all(in_scope))
    _plan_records(plan, in_scope)
    _plan_sources(plan, in_scope)
    _plan_neighbours(plan, in_scope)
    if request.record:
        _plan_restored(plan, in_scope)
    _plan_files(engine.ledger, engine.settings, plan, is_undo=bool(request.record))
    if caller.is_scoped and boundary.home != OWNER_SCOPE:
        plan.files.paths.clear()  # They are on the administrator's machine.
    _plan_notes(engine.notes, plan, whole_scope=request.all)
    return plan


def _with_scopes_of_import(memories: Memories, ledger: Ledger, boundary: Boundary, record: str) -> Boundary:
    """Widens `boundary` to every scope that the import filled, so that the owner can undo it whole."""
    scopes = set(memories.columns(["scope"], where.equals(record=record))["scope"].to_pylist())
    return replace(boundary, scopes=boundary.scopes | scopes | ledger.work.scopes_mentioning(record))


def _plan_undo(ledger: Ledger, boundary: Boundary, in_scope: ScopeRecords, record: str) -> Plan:
    sharing = where.all_of(where.equals(source_kind="bookmark"), where.contains("packed", record))
    some = in_scope.select(where.any_of(where.equals(record=record), sharing), lambda _: True)
    found = [each for each in some if record in (each.record, *(each.shares or ()))]
    if not found and not any(work.is_from(record) for work in pending_work(ledger, boundary)):
        raise NotFound(
            "Nothing was forgotten: no memory in this scope comes from that record."
            " `engram facts --json` shows each fact's `source.record`."
        )
    plan = Plan(boundary, Eraser())
    for each in found:
        if (fields := without_share(each, record)) is None:
            plan.eraser.to_remove.add(each.id)
        else:
            plan.change(each, **fields, context=fact_context(each.model_copy(update=fields)))
    return plan


def _trace_all(in_scope: ScopeRecords) -> Eraser:
    eraser = Eraser()
    for record in in_scope.select(None, lambda _: True):
        eraser.to_remove.add(record.id)
        if record.source_kind == "workspace":
            eraser.add_phrase(record.quote or record.text, None)
    return eraser


def _plan_records(plan: Plan, in_scope: ScopeRecords) -> None:
    eraser = plan.eraser
    mentions = in_scope.mentioning(eraser.probes())
    spare_shared_words(eraser, mentions)
    eraser.to_remove |= {record.id for record in mentions if eraser.record(record) is None}
    add_derived(eraser, in_scope)
    linked = [
        *in_scope.citing("supersedes", eraser.to_remove),
        *in_scope.citing("evidence", eraser.to_remove),
    ]
    for record in [*in_scope.get(eraser.to_remove), *mentions, *linked]:
        if (after := eraser.record(record)) is None:
            plan.removed[record.id] = record
        elif after != record:
            after.context = fact_context(after) if after.kind == "fact" else after.context
            plan.changed[record.id] = record, after


def _plan_sources(plan: Plan, in_scope: ScopeRecords) -> None:
    """Unlinks facts from the shortened messages that no longer contain their words."""
    cut = {before.id: (before.text, after.text) for before, after in plan.shortened()}
    for fact in filter(is_statement, in_scope.citing("evidence", set(cut)) if cut else []):
        said = fact.quote or fact.text
        lost = {
            key
            for key in cut.keys() & set(fact.evidence)
            if share_found(said, cut[key][1]) < share_found(said, cut[key][0]) * _STILL_SAID
        }
        if lost:
            plan.change(fact, evidence=[_dangling_id(key) if key in lost else key for key in fact.evidence])


def _dangling_id(message_id: str) -> str:
    """An id that matches no record, like that of a removed message."""
    return derive_id("gone", message_id)


def _plan_notes(notes: Notes, plan: Plan, *, whole_scope: bool) -> None:
    lost = {record.id for record in plan.losses()}
    lines = {" ".join(words(line)) for line in plan.files.lines}

    def reveals(note: Note) -> bool:
        shown = " ".join(words(note.text)) if lines else ""
        is_stale = not lost.isdisjoint(note.evidence) or any(line in shown for line in lines)
        return is_stale or plan.eraser.note(note) != note.text

    for note in notes.select(where.one_of("scope", plan.boundary.scopes)):
        # What a model got wrong may hold the forgotten thing in any words.
        if whole_scope or note.kind == "refused":
            plan.removed_notes.append(note)
        elif note.kind in RENDERINGS:
            if not reveals(note):
                continue
            if note.kind == "told":
                plan.notes.append(_with_lines_emptied(note, reveals))
            else:
                plan.removed_notes.append(note)
        else:
            is_orphan = bool(note.evidence) and plan.removed.keys() >= set(note.evidence)
            if (text := "" if is_orphan else plan.eraser.note(note)) != note.text:
                plan.notes.append(note.model_copy(update={"text": text}))


def _with_lines_emptied(copy: Note, reveals: Callable[[Note], bool]) -> Note:
    """A block's copy with its forgotten lines blanked, so that their positions still show."""
    ids = {reason.line: reason.ids for reason in copy.reasons}

    def is_kept(number: int, line: str) -> bool:
        # A copy without reasons does not say which of its memories a line shows.
        evidence = ids.get(number, []) if ids else copy.evidence
        return not reveals(copy.model_copy(update={"text": line, "evidence": evidence}))

    lines = [line if is_kept(number, line) else "" for number, line in enumerate(copy.text.split("\n"))]
    if reveals(copy.model_copy(update={"text": "\n".join(lines), "evidence": []})):  # Across lines.
        lines = [""] * len(lines)
    reasons = [reason for reason in copy.reasons if lines[reason.line]]
    evidence = list(dict.fromkeys(key for reason in reasons for key in reason.ids))
    if not ids and any(lines):
        evidence = copy.evidence
    return copy.model_copy(update={"text": "\n".join(lines), "evidence": evidence, "reasons": reasons})


def _plan_neighbours(plan: Plan, in_scope: ScopeRecords) -> None:
    """Rebuilds the `context` of episodes next to a changed one, since it holds a copy of that text."""
    lost = {(record.thread, record.seq) for record in plan.losses() if record.kind == "episode"}
    threads = {thread for thread, _ in lost if thread}
    by_position: dict[tuple[str | None, int], Record] = {}
    for some in id_filters(threads, "thread"):
        for episode in in_scope.select(where.all_of(some, where.EPISODES), lambda r: r.thread in threads):
            if episode.kind == "episode" and episode.id not in plan.removed:
                by_position[episode.thread, episode.seq] = plan.changed.get(episode.id, (episode, episode))[1]
    for (thread, seq), episode in by_position.items():
        before, after = (thread, seq - 1), (thread, seq + 1)
        if before in lost or after in lost:
            plan.change(
                episode, context=keyword_context(by_position.get(before), episode, by_position.get(after))
            )


def _plan_restored(plan: Plan, in_scope: ScopeRecords) -> None:
    """Make the facts that an undone import had superseded current again."""
    replaced = {key for record in plan.removed.values() for key in record.supersedes} - plan.removed.keys()
    for other in in_scope.citing("supersedes", replaced):
        if other.id not in plan.removed:
            replaced.difference_update(other.supersedes)
    for record in in_scope.get(replaced):
        plan.change(record, status="active", superseded_on=None)


def _plan_files(ledger: Ledger, settings: Settings, plan: Plan, *, is_undo: bool) -> None:
    losses = plan.losses()
    if plan.boundary.home == OWNER_SCOPE and not is_undo:  # Nobody else may search the owner's files.
        quotes = (record.quote or record.text for record in losses if is_statement(record))
        plan.files = search_files(
            ledger, settings, plan.eraser, {tuple(words(quote)) for quote in quotes} - {()}
        )
    records = {r.record for r in losses if r.record and (is_undo or r.source_kind != "workspace")}
    plan.files.paths |= imported_files(ledger, records)
    plan.files.paths -= set(map(str, backups(settings)))

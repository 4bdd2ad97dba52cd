"""Editing, pinning, moving and forgetting memories, and settling conflicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated, Literal

from fastapi import Form, Query
from fastapi.responses import Response

from engram.base import limits
from engram.base.errors import BadInput, NotFound
from engram.base.ids import derive_id
from engram.domain.record import Record
from engram.forgetting.forget import forget, preview
from engram.forgetting.preview import Preview
from engram.model import Forgotten
from engram.model.requests import EditRequest, ForgetRequest
from engram.operations.conflicts import Keep, resolve
from engram.operations.editing import edit_fact, edit_facts
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.service.page import lookups
from engram.service.page.browsing import Start
from engram.service.page.view import TheView, screens
from engram.service.page.wording import counted

router = screens()

_CONFLICTS = 20
Ids = Annotated[list[str], Query(alias="id", min_length=1, max_length=limits.RESULTS)]
SentIds = Annotated[list[str], Form(alias="id", min_length=1, max_length=limits.RESULTS)]
Field = Annotated[str, Form()]


@router.get("/memories/{memory_id}/edit")
def ask_to_edit(view: TheView, memory_id: str) -> Response:
    """The script lifts the form out of this screen, and puts it in the memory's place."""
    record = lookups.record_of(view.engine.memories, memory_id)
    view.follow(record.scope)
    return view.render("edit.html", memory=record)


@router.post("/memories/{memory_id}/edit")
def edit(
    view: TheView,
    memory_id: str,
    text: Field,
    then: Field = "",
    project: Field = "",
    expires_on: Annotated[date | None, Form()] = None,
) -> Response:
    record = lookups.record_of(view.engine.memories, memory_id)
    changes: dict[str, object] = {"text": text, "project": project.strip() or None}
    if expires_on != record.expires_on:  # Otherwise a new day in the text decides.
        changes["expires_on"] = expires_on
    caller = lookups.caller_for(view.engine, record)
    edited = edit_fact(view.engine, caller, memory_id, EditRequest.model_validate(changes))
    then = (then or f"/ui/memories/{memory_id}").replace(
        f"/memories/{memory_id}", f"/memories/{edited.id}", 1
    )
    notice = "Saved." if edited.id == memory_id else "Corrected. The old wording stays as history."
    return view.go(f"{then}#m-{edited.id}", notice)


@router.post("/memories/{memory_id}/pin")
def pin(view: TheView, memory_id: str, pinned: Annotated[bool, Form()], then: Field = "") -> Response:
    _edit_all(view.engine, [memory_id], EditRequest(pinned=pinned))
    return view.go(f"{then}#m-{memory_id}", "Pinned. Every session is told." if pinned else "Unpinned.")


@router.post("/review")
def review(
    view: TheView,
    action: Annotated[Literal["pin", "unpin", "move", "forget"], Form()],
    then: Field = "",
    ids: Annotated[list[str] | None, Form(alias="id", max_length=limits.RESULTS)] = None,
) -> Response:
    """What the bar under a selection sends."""
    if not ids:
        return view.go(then, "Select some memories first.")
    if action in ("move", "forget"):
        return view.go(view.link(action, id=ids, back=then))
    return view.go(
        then, f"{action.capitalize()}ned {_edit_all(view.engine, ids, EditRequest(pinned=action == 'pin'))}"
    )


@router.get("/move")
def ask_to_move(view: TheView, ids: Ids) -> Response:
    records = lookups.records_of(view.engine.memories, ids)
    view.follow(records[0].scope)
    projects = lookups.projects(view.engine.memories, view.scope)
    return view.render("move.html", facts=_editable(records), chosen=len(records), projects=projects)


@router.post("/move")
def move(view: TheView, ids: SentIds, project: Field = "", then: Field = "") -> Response:
    return view.go(then, f"Moved {_edit_all(view.engine, ids, EditRequest(project=project.strip() or None))}")


def _editable(records: list[Record]) -> list[Record]:
    facts = [r for r in records if r.kind == "fact" and not r.is_summary and r.status != "superseded"]
    if not facts:
        raise BadInput("Messages, summaries and replaced facts can only be forgotten. Select other facts.")
    return facts


def _edit_all(engine: Engine, ids: list[str], request: EditRequest) -> str:
    """Returns the end of a sentence that says how many."""
    facts = _editable(records := lookups.records_of(engine.memories, ids))
    for caller, some in _by_caller(engine, facts):
        edit_facts(engine, caller, some, request)
    left = " Messages, summaries and replaced facts stay as they are." if len(facts) < len(records) else ""
    return f"{counted(len(facts), 'fact')}.{left}"


def _by_caller(
    engine: Engine, records: list[Record], *, any_agent: bool = False
) -> Iterator[tuple[Caller, list[str]]]:
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in records:
        groups[record.scope, "" if any_agent else record.agent].append(record)
    for some in groups.values():
        yield lookups.caller_for(engine, some[0]), [record.id for record in some]


@router.get("/forget")
def ask_to_forget(view: TheView, ids: Ids) -> Response:
    """Once they are forgotten, the same address shows the result, so Back and a reload do too."""
    if done := view.visit.forgotten.get(derive_id(sorted(ids))):
        return view.render("forgotten.html", done=done)
    engine, records = view.engine, lookups.records_of(view.engine.memories, ids)
    view.follow(records[0].scope)
    alone = _previews(engine, records)
    versions = lookups.earlier_versions(engine.memories, records)
    whole = _previews(engine, [*records, *versions]) if versions else alone
    losses = {loss.id: loss for each in alone for loss in each.losses}
    return view.render(
        "forget.html",
        ids=ids,
        chosen=records,
        losses=list(losses.values()),
        total=_together(alone),
        versions=versions,
        earlier=[loss for each in whole for loss in each.losses if loss != losses.get(loss.id)],
        staying=[memory for each in whole for memory in each.related],
    )


def _previews(engine: Engine, records: list[Record]) -> list[Preview]:
    groups = _by_caller(engine, records, any_agent=True)
    return [preview(engine, caller, ForgetRequest(ids=some)) for caller, some in groups]


@router.post("/forget")
def forget_memories(view: TheView, ids: SentIds, with_earlier: Annotated[bool, Form()] = False) -> Response:
    engine, key = view.engine, derive_id(sorted(ids))
    if key not in view.visit.forgotten:
        records = lookups.records_of(engine.memories, ids)
        records += lookups.earlier_versions(engine.memories, records) if with_earlier else []
        groups = _by_caller(engine, records, any_agent=True)
        answers = [forget(engine, caller, ForgetRequest(ids=some)) for caller, some in groups]
        view.visit.forgotten[key] = _together(answers)
    return view.go(view.link("forget", id=ids, back=view.back))


def _together(answers: Sequence[Forgotten]) -> Forgotten:
    """Without the related memories, whose text a visit must not keep."""
    return Forgotten(
        facts=sum(answer.facts for answer in answers),
        episodes=sum(answer.episodes for answer in answers),
        files=sorted({path for answer in answers for path in answer.files}),
        note=answers[0].note,
    )


@router.get("/conflicts")
def conflicts(view: TheView, start: Start = 0) -> Response:
    """Of every scope, newest first."""
    rows = sorted(view.engine.ledger.conflicts.all_open(), key=lambda row: row.opened_at, reverse=True)
    some = rows[start : start + _CONFLICTS]
    facts = view.engine.memories.get(key for row in some for key in (row.old, row.new))
    pairs = [
        (row, sorted([("old", facts[row.old]), ("new", facts[row.new])], key=lambda side: side[1].said_at))
        for row in some
        if {row.old, row.new} <= facts.keys()
    ]
    return view.render("conflicts.html", conflicts=pairs, start=start, size=_CONFLICTS, total=len(rows))


@router.post("/conflicts/{conflict_id}")
def resolve_conflict(
    view: TheView, conflict_id: str, keep: Annotated[Keep, Form()], then: Field = ""
) -> Response:
    if (conflict := view.engine.ledger.conflicts.get(conflict_id)) is None:
        raise NotFound("There is no such conflict. Reload the list.")
    caller = lookups.caller_for(view.engine, lookups.record_of(view.engine.memories, conflict.new))
    resolve(view.engine, caller, conflict_id, keep)
    return view.go(then, "Kept both." if keep == "both" else "Settled. The other fact stays as history.")

"""The screens that list memories, and the one for a single memory."""

from datetime import date, datetime, time
from itertools import groupby
from typing import Annotated, Literal

import pyarrow.compute as pc
from fastapi import Query
from fastapi.responses import Response
from pydantic import BaseModel, BeforeValidator, Field

from engram.base import limits
from engram.domain.record import Record
from engram.model.fields import FactType, SourceKind
from engram.operations.listing import newest_first
from engram.runtime.search import find
from engram.service.page import lookups
from engram.service.page.home import upcoming
from engram.service.page.view import TheView, View, screens
from engram.storage.lance import where
from engram.storage.lance.memories import tally_of
from engram.text.terms import terms

router = screens()

PAGE = 50
_NAMES = 60
_BESIDE = 10
_Blank = BeforeValidator(lambda value: value or None)
Start = Annotated[int, Query(ge=0, lt=2**31)]
_SHOWS = {
    "current": where.all_of(where.FACTS, where.CURRENT),
    "pinned": where.all_of(where.FACTS, where.CURRENT, where.equals(pinned=True)),
    "history": where.all_of(where.FACTS, where.negate(where.CURRENT)),
    "messages": where.EPISODES,
}


class Filters(BaseModel):
    q: str = Field(default="", max_length=limits.FACT_CHARS)
    show: Literal["current", "pinned", "history", "messages"] = "current"
    type: Annotated[FactType | None, _Blank] = None
    source: Annotated[SourceKind | None, _Blank] = None
    project: str = ""
    entity: str = ""
    until: Annotated[Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 12, 31))] | None, _Blank] = None
    cursor: str = ""


@router.get("/timeline")
def timeline(view: TheView, filters: Annotated[Filters, Query()]) -> Response:
    engine, after, weaker = view.engine, None, []
    if filters.q.strip():
        shown = where.CURRENT if filters.show == "current" else _SHOWS[filters.show]
        hits = find(engine, filters.q, where.all_of(_condition(view, filters), shown), PAGE)
        # A search always fills its page, and "Select all" must not take what merely came next.
        words = set(terms(filters.q))
        best = [hit.record for hit in hits if hit.relevant or words.intersection(terms(hit.record.text))]
        weaker = [hit.record for hit in hits if hit.record not in best]
        groups = [("Best matches", best)] if best else []
    else:
        wanted = where.all_of(_condition(view, filters), _SHOWS[filters.show])
        records, after = newest_first(engine.memories, wanted, filters.cursor, PAGE)
        groups = _by_day(view, records)
    projects = [project.name for project in lookups.projects(engine.memories, view.scope)]
    return view.render(
        "timeline.html", filters=filters, groups=groups, weaker=weaker, after=after, projects=projects
    )


def _condition(view: View, filters: Filters) -> where.Where:
    until = filters.until and datetime.combine(filters.until, time.max, view.engine.zone)
    return where.all_of(
        where.equals(scope=view.scope),
        where.equals(type=filters.type) if filters.type and filters.show != "messages" else None,
        where.equals(source_kind=filters.source) if filters.source else None,
        lookups.in_project(view.engine.memories, view.scope, filters.project) if filters.project else None,
        lookups.about(view.engine, view.scope, filters.entity) if filters.entity else None,
        where.between("said_at", None, until) if until else None,
    )


def _by_day(view: View, records: list[Record]) -> list[tuple[str, list[Record]]]:
    days = groupby(records, lambda record: view.times.local(record.said_at).date())
    return [(view.times.day(day), list(some)) for day, some in days]


@router.get("/people")
def people(view: TheView, q: str = "", start: Start = 0) -> Response:
    # Not from bookmarks: their thousands of tags are common words more than names.
    own = where.all_of(where.equals(scope=view.scope), where.OWN_FACTS)
    counts = lookups.names(view.engine.memories.tally("entities", own))
    names = [(name, count) for name, count in counts if q.strip().casefold() in name.casefold()]
    return view.render(
        "people.html", q=q, names=names[start : start + _NAMES], start=start, size=_NAMES, total=len(names)
    )


@router.get("/projects")
def projects(view: TheView, start: Start = 0) -> Response:
    found = lookups.projects(view.engine.memories, view.scope)
    return view.render(
        "projects.html", projects=found[start : start + _NAMES], start=start, size=_NAMES, total=len(found)
    )


@router.get("/person")
def person(view: TheView, name: Annotated[str, Query(min_length=1)], start: Start = 0) -> Response:
    return _subject(view, name, "entity", Filters(entity=name), start)


@router.get("/project")
def project(view: TheView, name: Annotated[str, Query(min_length=1)], start: Start = 0) -> Response:
    return _subject(view, name, "project", Filters(project=name), start)


def _subject(view: View, name: str, kind: str, filters: Filters, start: int) -> Response:
    """From one scan, because no index finds a name."""
    memories, its = view.engine.memories, where.all_of(_condition(view, filters), where.FACTS)
    rows = memories.columns(["id", "status", "said_at", "happened_on", "entities"], its)
    rows = rows.sort_by([("said_at", "descending"), ("id", "descending")])
    has_ended = pc.field("status").isin(["superseded", "expired"])
    current, history = rows.filter(~has_ended), rows.filter(has_ended)
    ahead = current.filter(pc.field("happened_on") >= view.times.today)["id"].to_pylist()
    others = [other for other, _ in lookups.names(tally_of(current["entities"])) if other != name]
    return view.render(
        "subject.html",
        name=name,
        kind=kind,
        facts=lookups.in_order(memories, current["id"][start : start + PAGE].to_pylist()),
        start=start,
        size=PAGE,
        total=len(current),
        upcoming=upcoming(memories, where.one_of("id", ahead), view.times.today) if ahead else [],
        history=lookups.in_order(memories, history["id"][:PAGE].to_pylist()),
        ended=len(history),
        beside=others[:_BESIDE],
    )


@router.get("/facts")
def facts_of_run(view: TheView, run: str, start: Start = 0) -> Response:
    """Prefect's artifacts link here."""
    memories, ids = view.engine.memories, view.engine.ledger.changes.ids_of_run(run)
    stored = memories.stored(ids, where.FACTS)
    ids = [key for key in ids if key in stored]
    facts = lookups.in_order(memories, ids[start : start + PAGE])
    return view.render("run.html", run=run, facts=facts, start=start, size=PAGE, total=len(ids))


@router.get("/memories/{memory_id}")
def memory(view: TheView, memory_id: str) -> Response:
    story = lookups.story_of(view.engine.memories, memory_id)
    view.follow(story.record.scope)
    threads = (record.thread for record in (story.record, *story.sources) if record.thread)
    period = next(filter(None, map(view.engine.ledger.sessions.find_period, threads)), None)
    return view.render("memory.html", story=story, period=period)

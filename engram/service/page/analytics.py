"""The analytics screen."""

from datetime import datetime, time
from typing import Annotated

from fastapi import Query
from fastapi.responses import Response

from engram.domain.refusals import REASONS, reason_of
from engram.service.chores import append_analytics
from engram.service.page.view import TheView, screens
from engram.storage.analytics.reading import use_zone
from engram.storage.analytics.recent import read_recent
from engram.storage.lance import where

router = screens()

_SHOWN = 8


@router.get("/analytics")
def analytics(view: TheView, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Response:
    engine = view.engine
    append_analytics(engine)
    with engine.analytics.opened() as database:
        use_zone(database, engine.zone.key)
        recent = read_recent(database, view.times.today, days)
    stored = engine.memories.get(row["id"] for row in recent["recalled"])
    recalled = [(stored[row["id"]], row["times"]) for row in recent["recalled"] if row["id"] in stored]
    since = datetime.combine(recent["days"][0]["day"], time.min, engine.zone)
    notes = engine.notes.select(where.all_of(where.equals(kind="refused"), where.between("at", since, None)))
    newest = sorted(notes, key=lambda note: note.at, reverse=True)[:_SHOWN]
    return view.render(
        "analytics.html",
        days=days,
        recent=recent,
        recalled=recalled[:_SHOWN],
        refused=[(note, REASONS[reason_of(note)]) for note in newest],
        refusals=len(notes),
    )

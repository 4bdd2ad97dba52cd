"""The analytics screen."""

from typing import Annotated

from fastapi import Query
from fastapi.responses import Response

from engram.service.chores import append_analytics
from engram.service.page.view import TheView, screens
from engram.storage.analytics.reading import use_zone
from engram.storage.analytics.recent import read_recent

router = screens()

_RECALLED = 8


@router.get("/analytics")
def analytics(view: TheView, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Response:
    engine = view.engine
    append_analytics(engine)
    with engine.analytics.opened() as database:
        use_zone(database, engine.zone.key)
        recent = read_recent(database, view.times.today, days)
    stored = engine.memories.get(row["id"] for row in recent["recalled"])
    recalled = [(stored[row["id"]], row["times"]) for row in recent["recalled"] if row["id"] in stored]
    return view.render("analytics.html", days=days, recent=recent, recalled=recalled[:_RECALLED])

"""Expiring the facts whose last day has passed. A fact that is written expires as it is written."""

from dataclasses import dataclass
from datetime import date, timedelta, tzinfo

from engram.base import clock
from engram.domain.outcome import Edit, Outcome
from engram.pipeline.commit import commit
from engram.runtime.cache import Cache
from engram.runtime.engine import Engine
from engram.storage.lance import where


@dataclass
class _Checked:
    on: date | None = None


def is_expiry_due(cache: Cache, zone: tzinfo) -> bool:
    return cache.of(_Checked).on != clock.now(zone).date()


def expire_due(engine: Engine) -> None:
    """Reads the store once a day, and again after a start, an import or a forgetting."""
    if not is_expiry_due(engine.cache, engine.zone):
        return
    checked, today = engine.cache.of(_Checked), clock.now(engine.zone).date()
    over = where.between("expires_on", None, today - timedelta(1))
    if ids := engine.memories.ids(where.all_of(where.CURRENT, over)):
        commit(engine, Outcome(edit=[Edit(id=key) for key in ids]))
    checked.on = today

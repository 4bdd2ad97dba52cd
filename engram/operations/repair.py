"""Checking the stores for damage, repairing it, and doing again the work that it undid."""

from engram.base.errors import Damaged, EngramError
from engram.base.home import Home
from engram.domain.outcome import NewWork
from engram.domain.payloads import Observe, Summarize
from engram.forgetting.journal import resume_forgetting
from engram.hooks.maintain import ask_for_maintenance
from engram.operations.direct import opened
from engram.runtime.engine import Engine
from engram.runtime.episodes import episodes_of
from engram.storage.analytics.database import analytics_are_sound
from engram.storage.damage import notices, set_aside_damaged_prefect, sqlite_is_sound
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.lance.mending import LOSS_MARK, TABLES, mend, table_folder
from engram.storage.lance.soundness import is_sound, looks_sound
from engram.storage.lance.version import store_version
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.salvage import LEDGER_DAMAGE, LOG_DAMAGE, ledger_is_sound, log_is_sound
from engram.storage.ledger.sessions import Period
from engram.storage.versions import refuse_newer

_PERIODS_REDONE = 50
"""Learning them again may cost calls to a model."""
_READING_MARKS = ("scanned:", "noticed:", "workspace:")
"""They say that a watched file need not be read again."""


def find_damage(home: Home) -> dict[str, str]:
    """By store, in a home whose service is stopped. It changes no store."""
    refuse_newer(home)
    found = {}
    if not log_is_sound(home):
        found["Ledger"] = LOG_DAMAGE
    elif not ledger_is_sound(home):
        found["Ledger"] = f"{home.ledger} is damaged."
    for name in TABLES if store_version(home.store) else ():
        if not is_sound(table_folder(home, name)):
            found[name.capitalize()] = f"{table_folder(home, name)} is damaged."
    if not analytics_are_sound(home.analytics):
        found["Analytics"] = f"{home.analytics} is damaged."
    if home.prefect_database.exists() and not sqlite_is_sound(home.prefect_database):
        found["Prefect's database"] = f"{home.prefect_database} is damaged."
    return found


def repair(home: Home) -> list[str]:
    """For a home whose service is stopped. Returns what was done."""
    if not (home.ledger.exists() or home.store.exists()):
        raise EngramError(f"There is no memory in {home.path} to repair. Check ENGRAM_HOME.")
    before = notices(home)
    with opened(home, repair=True) as engine:
        tend_stores(engine, thorough=True)
        set_aside_damaged_prefect(home)
    return [notice for notice in notices(home) if notice not in before]


def tend_stores(engine: Engine, *, thorough: bool) -> None:
    """Checks the stores and makes the repairs that need no consent. Other damage is raised and reported."""
    try:
        _check_and_repair(engine, thorough)
    except Damaged as error:
        engine.problems["damage"] = str(error)
        raise
    engine.problems.pop("damage", None)


def _check_and_repair(engine: Engine, thorough: bool) -> None:
    home = engine.home
    if not ledger_is_sound(home):
        raise Damaged(LEDGER_DAMAGE)
    for name, table in zip(TABLES, (engine.memories, engine.notes), strict=True):
        folder = table_folder(home, name)
        with table.unchanging():
            if (not thorough and looks_sound(folder)) or is_sound(folder):
                continue
        with engine.writing:
            engine.ledger.marks.set(LOSS_MARK, name)
            gone = engine.ledger.changes.gone()
            with table.closed():
                if not is_sound(folder):  # Unless another thread was quicker.
                    mend(home, name, gone)
            engine.drop_cache()
        engine.ledger.work.retry(failed_too=True)
    redo_lost_work(engine)
    if thorough:
        engine.analytics.mend(home)


def redo_lost_work(engine: Engine) -> None:
    ledger = engine.ledger
    if ledger.marks.get(LOSS_MARK) is None:
        return
    with engine.writing:
        resume_forgetting(engine)
        stored = set(engine.memories.ids(where.FACTS))
        are_facts_lost = bool(ledger.changes.known() - ledger.changes.gone() - stored)
        periods = ledger.sessions.latest_periods(_PERIODS_REDONE) if are_facts_lost else []
        redone = [
            work for period in periods if (work := _work_to_redo(engine.memories, engine.ledger, period))
        ]
        with ledger.transaction():
            engine.queue(*redone)
            for conflict in ledger.conflicts.all_open():
                if not {conflict.old, conflict.new} <= stored:
                    ledger.conflicts.close(conflict.id, "moot")
            for prefix in _READING_MARKS if are_facts_lost else ():
                for key in ledger.marks.starting_with(prefix):
                    ledger.marks.delete(key)
            ledger.db.run("UPDATE periods SET stable_seq = NULL")
            ask_for_maintenance(engine)  # It makes the vectors that are missing.
            ledger.marks.delete(LOSS_MARK)


def _work_to_redo(memories: Memories, ledger: Ledger, period: Period) -> NewWork | None:
    """Work for a conversation's messages after the last one that a stored fact came from."""
    episodes = episodes_of(memories, period.id, 0, period.observed_seq)
    if not episodes or ledger.sessions.get(period.session).is_child:
        return None
    facts = memories.select(where.all_of(where.FACTS, where.has_any("evidence", (e.id for e in episodes))))
    cited = {key for fact in facts if not fact.is_summary for key in fact.evidence}
    after = max((episode.seq for episode in episodes if episode.id in cited), default=0)
    if period.closed_at and not any(fact.is_summary for fact in facts):
        summary = Summarize(period=period.id, after=after, through=period.observed_seq)
        return NewWork.of("summarize-session", summary, scope=period.scope, thread=period.id)
    if after == period.observed_seq:
        return None
    work = Observe(period=period.id, after=after, through=period.observed_seq)
    return NewWork.of("observe", work, scope=period.scope, thread=period.id)

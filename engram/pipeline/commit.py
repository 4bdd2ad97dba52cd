"""Writing outcomes: checked against tombstones, stored in LanceDB by key, then marked done in the ledger."""

from collections import Counter
from collections.abc import Mapping, Sequence

from engram.base.errors import Unavailable
from engram.context.observation_log import after_change, log_size, reflection_due
from engram.context.tasks import without_stale_tasks
from engram.domain import refusals
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import Reflect
from engram.domain.record import Record
from engram.domain.scope import Scope
from engram.pipeline.batch import Batch, Run
from engram.pipeline.changes import work_on_changes
from engram.pipeline.ignoring import leave_out_ignored
from engram.pipeline.staging import Staging
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW
from engram.runtime.failures import as_work_error
from engram.runtime.tombstones import Tombstones
from engram.runtime.vectors import adopt_embedder, enrich_work
from engram.storage.ledger.conflicts import conflict_id
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.work import Job


def store(batch: Batch[Outcome]) -> None:
    """Commit a run's outcomes together, with those that an earlier run saved and did not finish."""
    run, engine = batch.run, batch.run.engine
    saved = [(job, Outcome.model_validate_json(job.result)) for job in run.jobs if job.result]
    with engine.writing:
        if run.is_outdated or run.cancelled.is_set():
            return
        _store(run, sorted(saved + batch.items, key=lambda item: item[0].id))


def commit(engine: Engine, outcome: Outcome) -> Staging:
    """For the writes that a caller waits for, such as `remember`."""
    with engine.writing:
        return _commit(engine, [(None, outcome)], None)


def _store(run: Run, items: Sequence[tuple[Job, Outcome]]) -> None:
    if not items:
        return
    try:
        staging = _commit(run.engine, items, run.id)
    except Exception as caught:
        error = as_work_error(caught)
        if len(items) == 1 or isinstance(error, Unavailable):
            for job, _ in items:
                run.fail(job, error)
        else:  # Halve the batch until the item that is to blame stands alone.
            _store(run, items[: len(items) // 2])
            _store(run, items[len(items) // 2 :])
        return
    run.counts.update("skipped" if outcome.skipped else "done" for _, outcome in items)
    run.counts.update(f"{record.kind}s" for record in staging.added)


def _commit(engine: Engine, items: Sequence[tuple[Job | None, Outcome]], run_id: str | None) -> Staging:
    ledger = engine.ledger
    leave_out_ignored(engine, [outcome for _, outcome in items])
    tombstones = Tombstones(engine)
    with ledger.transaction():
        for job, outcome in items:
            for record in outcome.add:
                record.scope = engine.scope(record.scope)
                record.sender = record.sender and engine.user(record.sender)
            tombstones.screen(outcome)
            if job and job.result is None and not outcome.vectors:
                ledger.work.save_result(job, outcome.model_dump_json(exclude_none=True))

    staging = Staging(engine, [outcome for _, outcome in items])
    for job, outcome in items:
        staging.apply(outcome, again=bool(job and (job.result or job.delays or job.hook == "capture")))
    staging.settle()
    if staging.vectors:
        adopt_embedder(engine, len(next(iter(staging.vectors.values()))))
    new = {record.id for record in staging.added}
    keep_vectors = staging.changed.keys() - staging.vectors.keys() - staging.reworded
    vectors = engine.memories.vectors(keep_vectors) | staging.vectors
    engine.memories.put(staging.rows(), vectors)
    engine.memories.delete(staging.removed)
    notes = without_stale_tasks(engine.notes, [note for _, outcome in items for note in outcome.notes])
    engine.notes.put([*notes, *(note for _, outcome in items for note in outcome.refused)])

    to_enrich = [
        written
        for key in dict.fromkeys([*(record.id for record in staging.added), *staging.reworded])
        if (written := staging.records.get(key))
        and (key not in vectors or (key in new and written.kind == "fact"))
    ]
    # Measured here, since each of a run's jobs knows only what it adds itself.
    grown_logs = {
        (r.scope, r.agent) for _, outcome in items for r in outcome.add if r.in_log and not r.imported
    }
    log_sizes = {log: log_size(engine.memories, *log) for log in grown_logs}
    on_changes = list(work_on_changes(engine.memories, staging.added))
    with ledger.transaction():
        for job, outcome in items:
            _finish(engine, job, outcome)
        engine.queue(*on_changes)
        _queue_enrich(engine, to_enrich)
        _queue_reflections(engine, log_sizes)
        _record_changes(engine.ledger, staging, run_id)
    # Forgotten text that was replayed or imported again has been through the ledger.
    is_import = any(job and job.hook.startswith("ingest-") for job, _ in items)
    if tombstones.caught or (tombstones.exist and is_import):
        ledger.db.empty_wal()
    after_change(engine, [*staging.changed.values(), *staging.removed.values()], notes)
    return staging


def _finish(engine: Engine, job: Job | None, outcome: Outcome) -> None:
    ledger = engine.ledger
    for key, value in outcome.marks.items():
        ledger.marks.set(key, value)
    for note in outcome.refused:
        ledger.marks.add_to(refusals.COUNTER + refusals.reason_of(note))
    for key, kept in outcome.resolved.items():
        ledger.close_conflict(key, kept)
    for key, status in outcome.handoffs.items():
        ledger.sessions.set_handoff(key, status)
    if job:
        ledger.work.delete(job.id)
        if outcome.skipped:
            ledger.count_skip(job.hook, outcome.skipped)
        else:
            ledger.marks.add_to("done")
    engine.queue(*outcome.follow_on, rank=job.rank if job else None)


def _queue_enrich(engine: Engine, records: Sequence[Record]) -> None:
    for bulk in (False, True):
        ids = [record.id for record in records if (record.imported or OVERFLOW in record.tags) == bulk]
        engine.queue(*enrich_work(ids, bulk=bulk))


def _queue_reflections(engine: Engine, log_sizes: Mapping[tuple[Scope, str], int]) -> None:
    for (scope, agent), size in log_sizes.items():
        if size > reflection_due(engine.ledger, engine.settings, scope, agent):
            work = Reflect(scope=scope, agent=agent)
            engine.queue(NewWork.of("reflect", work, key=work.model_dump_json()))


def _record_changes(ledger: Ledger, staging: Staging, run_id: str | None) -> None:
    changes = list(dict.fromkeys(staging.changes))
    ledger.changes.append(changes, run_id)
    records = staging.records | staging.removed
    counted = Counter(
        (change.op, record.type, record.source_kind)
        for change in changes
        if change.op != "updated" and (record := records[change.id]).kind == "fact"
    )
    for (op, fact_type, source), count in counted.items():
        ledger.activity.add("fact_changes", op=op, type=fact_type, source=source, facts=count)
    for key in staging.ended_conflicts:
        ledger.close_conflict(key, "moot")
    for old, new in staging.conflicts:
        if ledger.conflicts.add(new.scope, old.id, new.id):
            ledger.activity.add("conflict_changes", conflict=conflict_id(old.id, new.id), op="opened")

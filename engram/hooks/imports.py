"""Queues the parsed content of a file as work, for `engram ingest` and the scheduled scans."""

from collections import Counter
from pathlib import Path

from engram.base.errors import BadInput
from engram.base.hook_names import Hook
from engram.base.ids import derive_id
from engram.domain.outcome import NewWork
from engram.hooks import ingest_bookmarks as bookmarks
from engram.hooks import seen
from engram.hooks.external import destination
from engram.hooks.ingest_research import research_work
from engram.hooks.ingest_transcripts import transcript_work
from engram.hooks.sync_workspace import Workspace, due_files
from engram.model.session import MAIN_AGENT
from engram.runtime.engine import Engine
from engram.runtime.episodes import clean
from engram.runtime.tombstones import Tombstones
from engram.sources.detect import unreadable
from engram.sources.parts import Added, Options, Part, Progress, ProgressRequest, Queued, WorkspaceImport
from engram.storage.lance import where
from engram.storage.lance.table import id_filters


class SwitchedOff(BadInput):
    """The hook, agent or model that an import needs is disabled or not configured."""


def queue_part(engine: Engine, part: Part, options: Options) -> Queued:
    """Queue one part of an import, durably. Text is redacted before the ledger is locked."""
    options = options.model_copy(update={"user": engine.user(options.user)})
    record = derive_id("file", options.user, part.path)
    to = destination(options, record)
    fetch = options.fetch or engine.settings.ingest.fetch
    work = bookmarks.bookmark_work([bookmarks.redacted(each) for each in part.bookmarks], to, fetch=fetch)
    if part.report is not None:
        work.append(research_work(clean(part.report), None, to))
    if options.agent:
        for conversation in part.conversations:
            conversation.session.agent = options.agent
    work += transcript_work(part.conversations, destination(options, record, part.saved_at))
    _queue(engine, work, options, seen.source_mark(record, part.path))
    return Queued(records={part.path: record})


def queue_workspace(engine: Engine, request: WorkspaceImport) -> Queued:
    workspace = Workspace.at(engine, Path(request.root), request.options)
    try:
        names = request.names or due_files(engine.ledger, engine.problems, workspace, unchanged_too=True)
    except OSError as error:
        raise unreadable(error) from None
    _queue(engine, workspace.work(names), workspace.options, {})
    return Queued(records={str(workspace.root / name): workspace.record(name) for name in names})


def _queue(engine: Engine, work: list[NewWork], options: Options, marks: dict[str, str]) -> None:
    off: set[Hook] = {each.hook for each in work if not engine.settings.runs(each.hook)}
    if off:
        hook = min(off)
        raise SwitchedOff(f"The hook {hook} is disabled. Run `engram hooks enable {hook}`.")
    agent = options.agent or MAIN_AGENT
    if not engine.settings.agent(agent).enabled:
        raise SwitchedOff(
            f"The agent {agent} is disabled. Set `agents.{agent}.enabled = true`, or use --agent."
        )
    if options.use_model and work and not engine.models.language_model(work[0].hook, agent):
        raise SwitchedOff("No language model is configured. Set `llm.model`, or leave out --use-model.")
    with engine.ledger.transaction():
        engine.queue(*work)
        for key, value in marks.items():
            engine.ledger.marks.set(key, value)


def progress(engine: Engine, request: ProgressRequest) -> Progress:
    # The queue is read first: a job leaves it only after its records are stored.
    waiting, troubles = engine.ledger.work.of_thread(request.ticket)
    added: Counter[tuple[str, str]] = Counter()
    unembedded = 0
    for some in id_filters(request.records, "record"):
        new = where.all_of(some, where.between("received_at", request.since, None))
        rows = engine.memories.columns(["record", "kind", "embedded"], new).to_pydict()
        added.update(zip(rows["record"], rows["kind"], strict=True))
        unembedded += rows["embedded"].count(False)
    will_embed = engine.settings.runs("enrich") and engine.models.embedder.problem is None
    return Progress(
        waiting=waiting,
        troubles=troubles,
        unembedded=unembedded if will_embed else 0,
        added={key: Added(facts=added[key, "fact"], episodes=added[key, "episode"]) for key, _ in added},
        withheld=sorted(Tombstones(engine).withheld(request.since).intersection(request.records)),
    )

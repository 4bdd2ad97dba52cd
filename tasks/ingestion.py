"""The stages of the hooks that take in files."""

from engram.domain.outcome import Outcome
from engram.domain.record import Record
from engram.hooks import ingest_bookmarks as bookmarks
from engram.hooks import ingest_research as research
from engram.hooks import ingest_transcripts as transcripts
from engram.hooks import scan
from engram.hooks import sync_workspace as workspace
from engram.pipeline.batch import Batch, Run
from engram.tasks.stage import stage


@stage
def scan_files(run: Run, drop_folder: str | None = None) -> None:
    scan.scan(run.engine, drop_folder)


@stage
def find_new_bookmarks(run: Run) -> Batch[bookmarks.Progress]:
    planned: dict[str, Record] = {}
    return run.claim(bookmarks.BookmarkJob).read(lambda engine, job: bookmarks.look_up(engine, job, planned))


@stage
def fetch_pages(found: Batch[bookmarks.Progress]) -> Batch[bookmarks.Progress]:
    fetched: set[str] = set()
    return found.compute(lambda models, progress: bookmarks.fetch_pages(models, progress, fetched))


@stage
def find_insights(fetched: Batch[bookmarks.Progress]) -> Batch[Outcome]:
    return fetched.ask(bookmarks.find_insights)


@stage
def split_reports(run: Run) -> Batch[research.Split]:
    return run.claim(research.ResearchJob).each(research.split_report)


@stage
def find_new_claims(reports: Batch[research.Split]) -> Batch[research.Progress]:
    planned = research.Planned()
    return reports.read(lambda engine, split: research.look_up(engine, split, planned))


@stage
def reword_claims(found: Batch[research.Progress]) -> Batch[Outcome]:
    return found.ask(research.reword_claims)


@stage
def find_new_messages(run: Run) -> Batch[transcripts.Progress]:
    planned = transcripts.Planned()
    jobs = run.claim(transcripts.TranscriptJob)
    return jobs.read(lambda engine, job: transcripts.look_up(engine, job, planned))


@stage
def find_facts(found: Batch[transcripts.Progress]) -> Batch[Outcome]:
    return found.ask(transcripts.find_facts)


@stage
def scan_workspaces(run: Run) -> None:
    run.engine.queue(*workspace.all_changed_work(run.engine))


@stage
def read_notes(run: Run) -> Batch[workspace.Read]:
    return run.claim(workspace.WorkspaceJob).read(workspace.read_files)


@stage
def compare_lines(notes: Batch[workspace.Read]) -> Batch[Outcome]:
    return notes.read(workspace.compare_lines)

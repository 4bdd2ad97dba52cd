"""`sync-workspace`: which files are due. What a file's lines become is in `workspace_lines`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field

from engram.base import clock
from engram.base.batching import batched
from engram.base.errors import BadInput
from engram.base.ids import derive_id
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import Payload
from engram.domain.text_fields import Holds, Label
from engram.hooks import seen
from engram.hooks.external import Destination, destination
from engram.hooks.workspace_lines import FileVersion, follow_file
from engram.model.session import MAIN_AGENT
from engram.runtime.engine import Engine
from engram.runtime.failures import Problems
from engram.sources.detect import unreadable
from engram.sources.parts import Options
from engram.sources.workspace import WorkspaceFile, read_workspace_file, workspace_files
from engram.storage.ledger.ledger import Ledger

_FILES_PER_JOB = 50
_WHOLE_RUN = 2_000
"""A run takes one job, so that each is planned against what the last one stored."""


class WorkspaceJob(Payload):
    """Files are read when the job runs, so a late job cannot bring back an old version."""

    root: Label | None = None
    """None: look for changes in every configured workspace."""
    names: list[Label] = Field(default_factory=list)
    options: Annotated[Options, Holds.LABELS] = Options()


@dataclass(frozen=True)
class Workspace:
    root: Path
    options: Options

    @classmethod
    def at(cls, engine: Engine, root: Path, options: Options) -> "Workspace":
        root = root.resolve()
        agents = engine.settings.agents.items()
        owners = (name for name, agent in agents if agent.workspace and agent.workspace.resolve() == root)
        changes = {"agent": options.agent or next(owners, None), "user": engine.user(options.user)}
        return cls(root, options.model_copy(update=changes))

    @property
    def marks(self) -> str:
        """How the key of each file's mark begins."""
        return f"workspace:{self.record('')}:"

    def record(self, name: str) -> str:
        return derive_id("workspace", self.options.user, self.options.agent or MAIN_AGENT, self.root, name)

    def destination(self, name: str, at: datetime) -> Destination:
        return destination(self.options, self.record(name), at)

    def work(self, names: list[str]) -> list[NewWork]:
        jobs = []
        for number, some in enumerate(batched(names, _FILES_PER_JOB)):
            job = WorkspaceJob(root=str(self.root), names=some, options=self.options)
            key, ticket = derive_id(job.model_dump_json()), self.options.ticket
            jobs.append(
                NewWork.of("sync-workspace", job, thread=ticket, key=key, bulk=number > 0, weight=_WHOLE_RUN)
            )
        return jobs


def due_files(
    ledger: Ledger, problems: Problems, workspace: Workspace, *, unchanged_too: bool = False
) -> list[str]:
    """The names to sync: deleted files, then top-level ones, then the rest. Raises `OSError`."""
    root, prefix = workspace.root, workspace.marks
    marks = {key.removeprefix(prefix): mark for key, mark in ledger.marks.starting_with(prefix).items()}
    present = sorted(workspace_files(root), key=lambda name: "/" in name)
    gone = [name for name, mark in marks.items() if mark and not (root / name).exists()]
    return gone + [
        name
        for name in present
        if unchanged_too
        or not seen.is_unchanged(problems, root / name, marks.get(name), seen.signature(root / name))
    ]


def changed_work(ledger: Ledger, problems: Problems, workspace: Workspace) -> list[NewWork]:
    """Jobs for the changed files. An unreadable workspace keeps its facts: its disk may be unplugged."""
    try:
        names = due_files(ledger, problems, workspace)
    except OSError as error:
        seen.note_reading(problems, workspace.root, "", [str(unreadable(error))])
        return []
    seen.note_reading(problems, workspace.root, "")
    return workspace.work(names)


def _configured(engine: Engine) -> list[Workspace]:
    return [
        Workspace.at(engine, agent.workspace, Options(agent=name))
        for name, agent in engine.settings.agents.items()
        if agent.workspace and agent.enabled
    ]


def all_changed_work(engine: Engine) -> list[NewWork]:
    workspaces = _configured(engine)
    return [work for each in workspaces for work in changed_work(engine.ledger, engine.problems, each)]


def notice_changes(engine: Engine) -> None:
    """Queues changed files, cheaply enough to poll. Each version is queued once, even if its work fails."""
    for workspace in _configured(engine) if engine.settings.runs("sync-workspace") else ():
        if jobs := changed_work(engine.ledger, engine.problems, workspace):
            names = [name for job in jobs for name in WorkspaceJob.model_validate(job.payload).names]
            state = {derive_id(name, seen.signature(workspace.root / name)) for name in names}
            mark = f"noticed:{workspace.record('')}"
            with engine.ledger.transaction():
                if not state <= set((engine.ledger.marks.get(mark) or "").split()):
                    engine.ledger.marks.set(mark, " ".join(state))
                    engine.queue(*jobs)


@dataclass
class Read:
    versions: list[FileVersion]
    outcome: Outcome


def read_files(engine: Engine, job: WorkspaceJob) -> Read:
    if job.root is None:
        return Read([], Outcome(follow_on=all_changed_work(engine)))
    workspace, read = Workspace(Path(job.root), job.options), Read([], Outcome())
    for name in job.names if workspace.root.is_dir() else ():
        path, key = workspace.root / name, workspace.marks + name
        mark, now = engine.ledger.marks.get(key), seen.signature(path)
        if job.options.ticket is None and seen.is_unchanged(engine.problems, path, mark, now):
            continue
        try:
            content = (
                read_workspace_file(workspace.root, name, engine.zone)
                if now
                else WorkspaceFile(about="notes")
            )
            saved_at = datetime.fromtimestamp(path.stat().st_mtime, UTC) if now else clock.now()
        except (BadInput, OSError) as error:
            cause = unreadable(error) if isinstance(error, OSError) else error
            read.outcome.marks[key] = seen.note_reading(engine.problems, path, now, [str(cause)])
            continue
        # Only at first sight: agents add lines without touching the file's own "last updated".
        at = min(saved_at, content.updated_at or saved_at) if mark is None else saved_at
        read.versions.append(FileVersion(workspace.destination(name, at), workspace.record(""), content))
        read.outcome.marks |= seen.source_mark(workspace.record(name), path)
        read.outcome.marks[key] = seen.note_reading(engine.problems, path, now)
    return read


def compare_lines(engine: Engine, read: Read) -> Outcome:
    outcome = read.outcome
    for version in read.versions:
        follow_file(engine, version, outcome)
    if not (outcome.add or outcome.edit or outcome.follow_on):
        outcome.skipped = "nothing_new"
    return outcome

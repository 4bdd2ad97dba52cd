"""Reads what `engram ingest` was given, before anything is sent: one entry for each file or workspace."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Literal

from engram.base.errors import BadInput
from engram.sources import estimate
from engram.sources.detect import Found, files_under, read_file, unreadable
from engram.sources.research import read_report
from engram.sources.transcripts import Conversation
from engram.sources.workspace import is_workspace, read_workspace_file, workspace_files, workspace_of
from engram.text.decoding import UnknownFormat

Kind = Literal["bookmarks", "research", "transcripts", "workspace"]


@dataclass
class Entry:
    path: Path
    kind: Kind | None = None
    format: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    """How many it holds of bookmarks, claims, conversations and messages, or files and lines."""
    problems: list[str] = field(default_factory=list)
    """What was left out of it."""
    error: str | None = None
    """Why none of it can be used."""
    skipped: bool = False
    """It was found in a folder and has no known format, so its `error` does not fail the command."""
    tokens: int = 0
    """The estimated tokens for a model to read it, without fetched pages."""
    found: Found | None = None
    root: Path | None = None
    """The workspace that it is, or is a file of."""
    records: dict[str, str] = field(default_factory=dict)
    """Once it is sent, the record of each of its files."""

    @property
    def size(self) -> int:
        """Roughly how many memories it gives."""
        return sum(self.counts[name] for name in ("bookmarks", "claims", "messages", "lines"))


def survey(paths: Iterable[Path], kind: Kind | None, zone: tzinfo) -> Iterator[Entry]:
    for named in dict.fromkeys(paths):
        try:
            as_whole = not named.is_dir() or kind == "workspace"
            inside = [named] if as_whole else files_under(named, workspaces=kind is None)
        except BadInput as error:
            yield Entry(named, error=str(error))
            continue
        except OSError as error:
            yield Entry(named, error=str(unreadable(error)))
            continue
        if not inside:
            yield Entry(named, error="The folder is empty. Name a file or folder that holds something.")
        for path in inside:
            entry = _entry(path, kind, zone, was_named=path == named)
            if entry.problems and not any(entry.counts.values()):
                entry.error = "None of it could be read. Repair it, or export it again."
            yield entry


def _entry(path: Path, kind: Kind | None, zone: tzinfo, *, was_named: bool) -> Entry:
    try:
        whole = path.absolute()
        if kind == "workspace":
            return _workspace(whole, whole if path.is_dir() else workspace_of(whole) or whole.parent, zone)
        if kind is None and (root := whole if path.is_dir() and is_workspace(path) else workspace_of(whole)):
            return _workspace(whole, root, zone)
        return _file(path, read_file(path, zone, kind))
    except BadInput as error:
        return Entry(path, error=str(error), skipped=isinstance(error, UnknownFormat) and not was_named)
    except OSError as error:
        return Entry(path, error=str(unreadable(error)))


def _file(path: Path, found: Found) -> Entry:
    entry = Entry(path, found.kind, found.format, problems=found.problems, found=found)
    if found.kind == "bookmarks":
        entry.counts["bookmarks"] = len(found.bookmarks)
    elif found.kind == "research":
        claims = [claim.text for claim in read_report(found.report or "").claims]
        entry.counts["claims"], entry.tokens = len(claims), estimate.tokens_for_claims(claims)
    else:
        _count(entry, found.conversations)
    return entry


def _count(entry: Entry, conversations: Sequence[Conversation]) -> None:
    entry.counts["conversations"] += len(conversations)
    entry.counts["messages"] += sum(len(each.messages) for each in conversations)
    for each in conversations:
        entry.tokens += estimate.tokens_for_conversation([said.text for said in each.messages])


def _workspace(path: Path, root: Path, zone: tzinfo) -> Entry:
    if path == root and not is_workspace(root):
        raise BadInput(
            "It is not a workspace: it has no USER.md, IDENTITY.md, MEMORY.md or daily notes in memory/. "
            "Name its Markdown files one by one."
        )
    entry = Entry(path, "workspace", "workspace", Counter(files=0, lines=0), root=root)
    for name in workspace_files(root) if path == root else [path.relative_to(root).as_posix()]:
        try:
            content = read_workspace_file(root, name, zone)
        except (BadInput, OSError) as error:
            if path != root:
                raise
            entry.problems.append(f"{name}: {unreadable(error) if isinstance(error, OSError) else error}")
            continue
        entry.counts.update(files=1, lines=len(content.lines))
        if content.conversations:
            _count(entry, content.conversations)
    return entry


def model_tokens(entries: Iterable[Entry], *, fetch: bool) -> int:
    """An upper estimate of an import's tokens: what is stored already is not read again."""
    total = 0
    for entry in entries:
        pages = sum(each.post_id is None for each in entry.found.bookmarks) if fetch and entry.found else 0
        total += entry.tokens + estimate.tokens_for_pages(pages)
    return total

"""The requests and answers of an import. A file is sent in parts, each small enough to store at once."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from engram.base.files import path_text
from engram.model.fields import Input, Name, Output, Text, Time
from engram.model.session import OWNER
from engram.sources.bookmarks import Bookmark
from engram.sources.detect import Found
from engram.sources.estimate import batch_slices
from engram.sources.transcripts import Conversation

_BOOKMARKS_PER_PART = 2_000
_MESSAGES_PER_PART = 500
_CHARS_PER_PART = 1_000_000


class Options(Input):
    user: Name = OWNER
    agent: Name | None = None
    """None: the agent that a transcript names or a workspace is configured for, and otherwise `main`."""
    project: Name | None = None
    fetch: bool = False
    use_model: bool = False
    ticket: Name | None = None
    """Marks all the work of one command, so that the command can wait for it."""


class Part(Input):
    path: Text
    saved_at: Time
    """When the file last changed, which dates the messages that have no time."""
    bookmarks: list[Bookmark] = Field(default_factory=list)
    report: Text | None = None
    conversations: list[Conversation] = Field(default_factory=list)


class Import(Input):
    options: Options
    part: Part


class WorkspaceImport(Input):
    options: Options
    root: str
    names: list[str] | None = None
    """None: all its files, and those that have gone are retired."""


class Queued(Output):
    records: dict[str, str]
    """By path, the `source.record` that its memories get."""


class ProgressRequest(Input):
    ticket: Name
    records: list[Name]
    since: Time


class Added(Output):
    facts: int = 0
    episodes: int = 0


class Progress(Output):
    waiting: int
    """Pieces of work that are not done."""
    troubles: list[str]
    """Why some of the work is put off or has failed."""
    unembedded: int
    added: dict[str, Added]
    """By record."""
    withheld: list[str] = Field(default_factory=list)
    """The records that had forgotten text, which was left out."""


def parts_of(found: Found, path: Path) -> Iterator[Part]:
    empty = Part(path=path_text(path.resolve()), saved_at=datetime.fromtimestamp(path.stat().st_mtime, UTC))
    if found.report is not None:
        yield empty.model_copy(update={"report": found.report})
    sizes = (f"{each.url}{each.title}{each.text}{each.topics}" for each in found.bookmarks)
    for some in batch_slices(sizes, _BOOKMARKS_PER_PART, _CHARS_PER_PART):
        yield empty.model_copy(update={"bookmarks": found.bookmarks[some]})
    said = [
        (conversation, message) for conversation in found.conversations for message in conversation.messages
    ]
    for some in batch_slices((message.text for _, message in said), _MESSAGES_PER_PART, _CHARS_PER_PART):
        pieces: dict[int, Conversation] = {}
        for conversation, message in said[some]:
            if id(conversation) not in pieces:
                pieces[id(conversation)] = conversation.model_copy(update={"messages": []})
            pieces[id(conversation)].messages.append(message)
        yield empty.model_copy(update={"conversations": list(pieces.values())})

"""Detects a file's format from its content, and reads it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Literal

import zstandard

from engram.base import limits
from engram.base.errors import BadInput
from engram.sources.bookmarks import Bookmark, read_bookmarks
from engram.sources.research import check_length, looks_like_report
from engram.sources.transcripts import (
    Conversation,
    Transcripts,
    may_be_transcript,
    read_archive,
    read_openclaw_sqlite,
    read_transcripts,
)
from engram.sources.transcripts.rows import read_rows
from engram.sources.workspace import is_workspace
from engram.sources.workspace.dumps import read_dump
from engram.sources.workspace.observations import is_generated
from engram.text.decoding import UnknownFormat, decode, looks_like_json, tidy, unfenced

FileKind = Literal["bookmarks", "research", "transcripts"]

_HEAD_BYTES = 256 * 1024
_PACKED_BYTES = 4_096
"""Read at a time, because a byte can unpack to 32,000."""
_LARGE_BYTES = 2_000_000
_UNKNOWN = (
    "It is in no known format of bookmarks, research or transcripts. "
    "If it is a report or notes, use `engram ingest --as research` or `--as workspace`."
)
_SEE_FORMATS = "See docs/ingestion.md for the formats."
_UNKNOWN_JSON = f"It is JSON in no known format of bookmarks or transcripts. {_SEE_FORMATS}"
_NOT_CONTENT = re.compile(
    r"(?i)[.~].*|.*(?:~|\.(?:tmp|part|crdownload|download|swp|lock)|-(?:wal|shm|journal))"
    r"|thumbs\.db|desktop\.ini|node_modules|__MACOSX"
)


@dataclass
class Found:
    """What one file holds: bookmarks, a report or conversations."""

    kind: FileKind
    format: str
    problems: list[str] = field(default_factory=list)
    bookmarks: list[Bookmark] = field(default_factory=list)
    report: str | None = None
    conversations: list[Conversation] = field(default_factory=list)
    host_owners: set[str] = field(default_factory=set)


def read_file(
    path: Path, zone: tzinfo, kind: FileKind | None = None, *, prose_is_report: bool = False
) -> Found:
    """Raises `BadInput`, also for a file that cannot be opened. `kind` rules out the other kinds."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise BadInput("It is not a regular file. Save it as one, and ingest that.")
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if kind in (None, "transcripts") and (transcripts := _from_container(path, head, zone)):
            return _of_transcripts(transcripts)
        text = _text_of(path, head, kind)
    except OSError as error:
        raise unreadable(error) from None
    if not text.strip():
        raise UnknownFormat("The file is empty. Export it again.")
    if is_generated(text):
        raise UnknownFormat("Engram wrote this file from what it remembers. Leave it out.")
    if kind in (None, "transcripts") and (
        transcripts := read_transcripts(unfenced(text), zone, path) or read_dump(tidy(text), zone)
    ):
        return _of_transcripts(transcripts)
    if kind in (None, "bookmarks") and (export := read_bookmarks(text, zone)):
        return Found("bookmarks", export.format, export.problems, bookmarks=export.items)
    if kind == "research" or (kind is None and looks_like_report(text, needs_sources=not prose_is_report)):
        check_length(text)
        return Found("research", "report", report=text)
    raise _unknown(unfenced(text), kind)


def _unknown(text: str, kind: FileKind | None) -> UnknownFormat:
    if is_json := looks_like_json(text):
        try:
            read_rows(text, [])
        except BadInput as error:
            return UnknownFormat(str(error))
    if kind:
        return UnknownFormat(f"It is in no known format of {kind}. {_SEE_FORMATS}")
    return UnknownFormat(_UNKNOWN_JSON if is_json else _UNKNOWN)


def unreadable(error: OSError) -> BadInput:
    return BadInput(f"It cannot be read ({error.strerror}). Check its path and permissions.")


def _from_container(path: Path, head: bytes, zone: tzinfo) -> Transcripts | None:
    if head.startswith(b"PK\3\4"):
        return read_archive(path, lambda text: read_transcripts(text, zone))
    if head.startswith(zstandard.FRAME_HEADER):  # Codex compresses its older sessions.
        return read_transcripts(_decompressed(path), zone, path)
    return read_openclaw_sqlite(path, zone) if head.startswith(b"SQLite format 3\0") else None


def _decompressed(path: Path) -> str:
    unpacker, content = zstandard.ZstdDecompressor().decompressobj(), bytearray()
    with suppress(zstandard.ZstdError), path.open("rb") as file:
        while not unpacker.eof and (piece := file.read(_PACKED_BYTES)):
            content += unpacker.decompress(piece)
            if len(content) > limits.TRANSCRIPT_BYTES:
                raise BadInput("Unpacked, it is over the limit. Unpack it, split it and ingest the parts.")
        if unpacker.eof and not (unpacker.unused_data or file.read(1)):
            return decode(bytes(content))
    raise BadInput("The compressed file is damaged, or has several parts. Unpack it, and ingest that.")


def _text_of(path: Path, head: bytes, kind: FileKind | None) -> str:
    """The file's text. A large file is read whole only if it starts like a known format."""
    start = decode(head)
    if len(head) < _HEAD_BYTES:
        return start
    limit = limits.TRANSCRIPT_BYTES if may_be_transcript(start) else limits.FILE_BYTES
    if path.stat().st_size > limit:
        raise BadInput(f"The file is over the limit of {limit // 10**6} MB. Split it and ingest the parts.")
    if kind is None and path.stat().st_size > _LARGE_BYTES and not _starts_like_known_format(start):
        raise UnknownFormat(_UNKNOWN_JSON if looks_like_json(start) else _UNKNOWN)
    return decode(path.read_bytes())


def _starts_like_known_format(start: str) -> bool:
    if may_be_transcript(start) or (start.lstrip().startswith(("[", "{")) and '"http' in start):
        return True
    try:
        return bool(read_bookmarks(start, UTC) or read_dump(start, UTC) or looks_like_report(start))
    except BadInput:  # A known format, which broke where it was cut.
        return True


def _of_transcripts(read: Transcripts) -> Found:
    return Found(
        "transcripts",
        read.format,
        read.problems,
        conversations=read.conversations,
        host_owners=read.host_owners,
    )


def files_under(folder: Path, *, workspaces: bool = True) -> list[Path]:
    """The files in a folder and below, and each workspace as one entry. Links to folders are not followed.

    A folder that cannot be listed is an entry too, so that reading it reports the cause.
    """
    found = []
    for path in _walk(folder, workspaces):
        found.append(path)
        if len(found) > limits.FOLDER_FILES:
            raise BadInput(f"The folder holds over {limits.FOLDER_FILES:,} files. Name its parts one by one.")
    return found


def _walk(top: Path, workspaces: bool) -> Iterator[Path]:
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(top, onerror=unlisted.append):
        if workspaces and is_workspace(Path(parent)):
            folders.clear()
            yield Path(parent)
            continue
        folders[:] = sorted(name for name in folders if not _NOT_CONTENT.fullmatch(name))
        yield from (Path(parent, name) for name in sorted(names) if not _NOT_CONTENT.fullmatch(name))
    yield from (Path(error.filename) for error in unlisted)

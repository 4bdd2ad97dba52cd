"""Reads the ZIP file in which ChatGPT and Claude.ai deliver a data export."""

import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from engram.base import limits
from engram.base.errors import BadInput
from engram.sources.transcripts.model import Transcripts
from engram.text.decoding import UnknownFormat, decode, load_json

_MEMBER = re.compile(r"(?:^|/)conversations(?:-\d+)?\.jsonl?$")


def read_archive(path: Path, read: Callable[[str], Transcripts | None]) -> Transcripts:
    """Gives `read` the text of each file of conversations. Nothing is unpacked to disk."""
    found = Transcripts("archive")
    try:
        with zipfile.ZipFile(path) as archive:
            for member in _conversation_files(archive):
                try:
                    with archive.open(member) as file:
                        # A header can lie about the size, so the read is bounded too.
                        text = decode(file.read(member.file_size))
                    if part := read(text):
                        found.format = part.format
                        found.conversations += part.conversations
                        found.problems += [f"{member.filename}: {problem}" for problem in part.problems]
                    elif load_json(text) != []:
                        raise BadInput("It is in no known format of transcripts. See docs/ingestion.md.")
                except BadInput as error:
                    found.problems.append(f"{member.filename}: {error}")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise BadInput("The archive is damaged or encrypted. Download the export again.") from None
    return found


def _conversation_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [member for member in archive.infolist() if _MEMBER.search(member.filename)]
    if not members:
        raise UnknownFormat(
            "The archive is not a ChatGPT or Claude.ai export: it has no conversations.json. "
            "Unpack it and ingest the files that it holds."
        )
    sizes = [member.file_size for member in members]
    if max(sizes) > limits.TRANSCRIPT_BYTES or sum(sizes) > limits.ARCHIVE_BYTES:
        raise BadInput(
            f"The conversations in the archive unpack to more than the limit of "
            f"{limits.TRANSCRIPT_BYTES // 10**6} MB a file or {limits.ARCHIVE_BYTES // 10**6} MB in all. "
            "Unpack it, split them and ingest the parts."
        )
    return sorted(members, key=lambda member: member.filename)

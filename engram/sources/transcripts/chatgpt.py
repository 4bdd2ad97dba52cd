"""ChatGPT's data export."""

import re
import zipfile
import zlib
from datetime import tzinfo
from pathlib import Path

from engram import limits
from engram.errors import BadInput
from engram.ids import derive_id
from engram.model.session import Session
from engram.sources.decoding import UnknownFormat, decode
from engram.sources.transcripts.model import Said, Transcripts
from engram.sources.transcripts.rows import Clock, Fields, Row, as_fields, as_name, read_rows, spoken, text_of

_MEMBER = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json$")
# Private-use characters enclose the markers that ChatGPT's page shows as citations.
_CITATION = re.compile(" ?\ue200(?:cite|filecite|navlist|i)\ue202[^\ue200\ue201]*\ue201")


def is_chatgpt(row: Fields) -> bool:
    return "mapping" in row or "current_node" in row


def read_chatgpt(rows: list[Row], zone: tzinfo) -> Transcripts:
    found = Transcripts("chatgpt")
    clock = Clock(zone, found.problems)
    for row in rows:
        mapping = as_fields(row.fields.get("mapping"))
        if not mapping:
            found.problems.append(f"{row.place} was left out: the conversation has no messages (`mapping`).")
        elif not row.fields.get("is_do_not_remember"):
            branch = _live_branch(mapping, row.fields.get("current_node"))
            messages = [said for key in branch if (said := _said(key, mapping[key], row.place, clock))]
            name = as_name(row.fields.get("conversation_id") or row.fields.get("id")) or derive_id(branch[:2])
            began = clock.read(row.fields.get("create_time"), row.place)
            found.add(name, Session(id=name, channel="chatgpt"), messages, near=began)
    return found


def read_chatgpt_zip(path: Path, zone: tzinfo) -> Transcripts:
    """Nothing is unpacked to disk, and only the conversations are read."""
    found = Transcripts("chatgpt")
    try:
        with zipfile.ZipFile(path) as archive:
            for member in _conversation_files(archive):
                problems: list[str] = []
                try:
                    with archive.open(member) as file:
                        # A header can lie about the size, so the read is bounded too.
                        part = read_chatgpt(read_rows(decode(file.read(member.file_size)), problems), zone)
                except BadInput as error:
                    part = Transcripts("chatgpt", problems=[str(error)])
                found.conversations += part.conversations
                found.problems += [f"{member.filename}: {problem}" for problem in problems + part.problems]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise BadInput("The archive is damaged or encrypted. Download the export again.") from None
    return found


def _conversation_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [member for member in archive.infolist() if _MEMBER.search(member.filename)]
    if not members:
        raise UnknownFormat(
            "The archive is not a ChatGPT export: it has no conversations.json. "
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


def _live_branch(mapping: Fields, current: object) -> list[str]:
    key = as_name(current)
    if key not in mapping:
        parents = {as_name(as_fields(node).get("parent")) for node in mapping.values()}
        leaves = [each for each in mapping if each not in parents]
        key = max(reversed(leaves), key=lambda leaf: _created(mapping[leaf]), default=None)
    branch: dict[str, None] = {}
    while key is not None and key in mapping and key not in branch:
        branch[key] = None
        key = as_name(as_fields(mapping[key]).get("parent"))
    return list(reversed(branch))


def _created(node: object) -> float:
    time = as_fields(as_fields(node).get("message")).get("create_time")
    return time if isinstance(time, int | float) else 0


def _said(key: str, node: object, place: str, clock: Clock) -> Said | None:
    message = as_fields(as_fields(node).get("message"))
    role, content = as_fields(message.get("author")).get("role"), as_fields(message.get("content"))
    parts = content.get("parts")
    if (
        role not in ("user", "assistant")
        or as_fields(message.get("metadata")).get("is_visually_hidden_from_conversation")
        or message.get("recipient") not in ("all", None)
        or content.get("content_type", "text") not in ("text", "multimodal_text")
        or not isinstance(parts, list)
    ):
        return None
    blocks = [
        {"type": part.get("content_type"), "text": part.get("text")}
        if isinstance(part, dict)
        else {"text": part}
        for part in parts
    ]
    if not (text := spoken(_CITATION.sub("", text_of(blocks) or ""))):
        return None
    return Said(id=key, role=role, text=text, at=clock.read(message.get("create_time"), place))

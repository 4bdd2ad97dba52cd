"""Turns files, as people and their programs save them, into text and JSON."""

import codecs
import json
import re
import unicodedata

import chardet
from pydantic import JsonValue

from engram.base.errors import BadInput

JSON_NESTING = 200
"""A folder of bookmarks takes two levels, so this allows nearly a hundred folders inside one another."""

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949"),
)
"""What editors and spreadsheets save. With rarer ones among the candidates, short files are misread."""
_MIN_CONFIDENCE = 0.08
"""chardet takes a few words of Windows-1252 for another code page, with a confidence of up to this."""
_NOT_WESTERN = re.compile(rb"[\xa1-\xff]{4}|[\x81\x8d\x8f\x90\x9d]|[\xa3\xa5\xb3\xb9][a-z\xe0-\xff]")
"""In Windows-1252: a whole word of accents, a byte that it lacks, or a sign such as £ that starts a word."""
_NOT_TEXT = {
    "application/pdf": "This is a PDF. Save it as Markdown or text and ingest that.",
    "application/x-sqlite3": "This is a SQLite database. Export what it holds from its program instead.",
    "application/zip": "This is an archive or an Office file. Unpack it, or save it as CSV or text.",
    "application/gzip": "This is a gzip archive. Unpack it and ingest what it holds.",
}
_UNREADABLE = (
    "This is not a text file, or it is damaged. Save it as UTF-8 text and ingest that. "
    "From Firefox or Safari, export the bookmarks as HTML."
)
_AMBIGUOUS = "The text is not UTF-8, and its encoding cannot be told. Save the file as UTF-8 and try again."
_OPENING_FENCE = re.compile(r"\s*(`{3,}+)(\w*) *\n")
_JSON_START = re.compile(r"""(?:\s++|(?://|#).*+|/\*(?s:.*?)\*/)*+(?:[\[{]\s*[\[{"]|\{\s*')""")
_UNSEEN = re.compile(r"\x1b\[[\d;]{0,20}m|\x00")


class UnknownFormat(BadInput):
    """A file in no supported format. In a folder it is skipped, while a broken file is an error."""


def decode(data: bytes) -> str:
    """The text of a file, with `\\n` for every line end. Raises `BadInput` if it cannot be read."""
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, compat_names=False)
    if (encoding := found["encoding"]) is None:
        raise UnknownFormat(_NOT_TEXT.get(found["mime_type"] or "", _UNREADABLE))
    if not encoding.startswith(("utf", "ascii")) and _is_mostly_utf8(data):
        encoding = "utf-8"
    elif encoding == "cp1252" or found["confidence"] < _MIN_CONFIDENCE:
        if _NOT_WESTERN.search(data):
            raise BadInput(_AMBIGUOUS)
        encoding = "cp1252"
    text = data.decode(encoding, "engram.stray" if encoding.startswith("utf-8") else "replace")
    # A crash can leave zero bytes in a log, and old Windows tools end a file with Ctrl-Z.
    text = text.replace("\0", "").lstrip("\ufeff").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _is_mostly_utf8(data: bytes) -> bool:
    """One stray byte makes chardet name a code page, which would garble every other accent."""
    sound = data.decode(errors="ignore")
    return len(sound) - len(sound.encode("ascii", "ignore")) >= len(data) - len(sound.encode())


def _stray(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are no UTF-8 come from a Windows editor, unless the data ends inside a character."""
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.end]
    is_cut = len(stray) > 1 and error.end == len(error.object)
    return "\ufffd" if is_cut else stray.decode("cp1252", "replace"), error.end


codecs.register_error("engram.stray", _stray)


def tidy(text: str) -> str:
    """Removes terminal colours, zero bytes and no-break spaces, and composes accents (NFC)."""
    return unicodedata.normalize("NFC", _UNSEEN.sub("", text).replace("\u00a0", " "))


def unfenced(text: str) -> str:
    """Without the code fence that a chat puts around a whole file. Lines keep their numbers."""
    opening = _OPENING_FENCE.match(text)
    if opening is None or not text.rstrip().endswith("\n" + opening[1]):
        return text
    inside = text[opening.end() :].rstrip().removesuffix(opening[1])
    if opening[1] in inside and opening[2] not in ("markdown", "md"):
        return text
    return "\n" * opening[0].count("\n") + inside


def looks_like_json(text: str) -> bool:
    """Whether the text starts as a JSON object or list does, perhaps under comments."""
    return bool(_JSON_START.match(text))


def load_json(text: str) -> JsonValue:
    """Raises `BadInput`, naming the place, for text that is not JSON or is nested too deeply."""
    too_deep = BadInput(f"The JSON is nested more than {JSON_NESTING} levels deep. Flatten it and try again.")
    try:
        value: JsonValue = json.loads(text, strict=False)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        cause = "it ends too early" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at")
        raise BadInput(
            f"The JSON is broken at line {error.lineno}, column {error.colno} ({cause}). "
            "Repair it, or export it again."
        ) from None
    except ValueError:
        raise BadInput("The JSON holds a number with thousands of digits. Export it again.") from None
    level: list[JsonValue] = [value]
    for _ in range(JSON_NESTING):
        level = [child for node in level for child in _children(node) if isinstance(child, dict | list)]
        if not level:
            return value
    raise too_deep


def _children(node: JsonValue) -> list[JsonValue]:
    if isinstance(node, dict):
        return list(node.values())
    return node if isinstance(node, list) else []

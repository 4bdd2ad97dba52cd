"""Turns files, as people and their programs save them, into text and JSON."""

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
_MIN_CONFIDENCE = 0.12
"""chardet takes a few words of Windows-1252 for another code page, with a confidence of up to 0.08."""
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
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")


class UnknownFormat(BadInput):
    """A file in no supported format. In a folder it is skipped, while a broken file is an error."""


def decode(data: bytes) -> str:
    """The text of a file, with `\\n` for every line end. Raises `BadInput` if it cannot be read."""
    found = chardet.detect(
        data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if found["encoding"] is None:
        raise UnknownFormat(_NOT_TEXT.get(found["mime_type"] or "", _UNREADABLE))
    if found["confidence"] < _MIN_CONFIDENCE and found["encoding"] not in ("utf-8", "Windows-1252"):
        raise BadInput(_AMBIGUOUS)
    text = data.decode(found["encoding"], "replace")
    # A crash can leave zero bytes in a log, and old Windows tools end a file with Ctrl-Z.
    text = text.replace("\0", "").lstrip("\ufeff").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def tidy(text: str) -> str:
    """Removes terminal colours and no-break spaces, and composes accents (NFC)."""
    return unicodedata.normalize("NFC", _COLOUR.sub("", text).replace("\u00a0", " "))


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

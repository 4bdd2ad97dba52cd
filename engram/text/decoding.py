"""Turns files, as people and their programs save them, into text and JSON."""

import codecs
import json
import re
import unicodedata

from pydantic import JsonValue

from engram.base.errors import BadInput

JSON_NESTING = 200
"""A folder of bookmarks takes two levels, so this allows nearly a hundred folders inside one another."""

_SAMPLE = 64 * 1024
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARY_FORMATS = {
    b"%PDF-": "This is a PDF. Save it as Markdown or text and ingest that.",
    b"mozLz40\0": "This is a compressed Firefox backup. Export the bookmarks as HTML or JSON instead.",
    b"bplist00": "This is a binary property list. For Safari, export the bookmarks as HTML instead.",
    b"SQLite format 3\0": "This is a SQLite database. Export what it holds from its program instead.",
    b"PK\3\4": "This is an archive or an Office file. Unpack it, or save it as CSV or text.",
    b"\x1f\x8b": "This is a gzip archive. Unpack it and ingest what it holds.",
}
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_DECLARED = re.compile(rb"<(?:meta|\?xml)[^<>]{0,200}?(?:charset|encoding)\s*=\s*[\"']?([\w-]{1,20})", re.I)
_OPENING_FENCE = re.compile(r"\s*(`{3,}+)(\w*) *\n")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_BROKEN_BYTES = re.compile("[\udc80-\udcff]+")


class UnknownFormat(BadInput):
    """Not a broken file of a known kind, but something else. Among a folder's files, that is no fault."""


def decode(data: bytes) -> str:
    """The text of a file, with `\\n` for every kind of line end. Raises `BadInput` for a binary file."""
    for signature, advice in _BINARY_FORMATS.items():
        if data.startswith(signature):
            raise UnknownFormat(advice)
    marked = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    if encoding := marked or _unmarked_utf16(data[:_SAMPLE]):
        text = data.decode(encoding, "replace")
        _refuse_binary(text[:_SAMPLE])
    else:
        _refuse_binary(data[:_SAMPLE].decode("latin-1"))
        text = _from_eight_bits(data)
    # A crash can leave zero bytes in a log, and old Windows tools end a file with Ctrl-Z.
    text = text.replace("\0", "").lstrip("\ufeff").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _refuse_binary(sample: str) -> None:
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 50) or sample.count("\0") * 2 > len(sample):
        raise UnknownFormat("This is not a text file. Export or save it as text, and ingest that.")


def _unmarked_utf16(sample: bytes) -> str | None:
    """UTF-16 pairs each ASCII character with a zero, always on the same side."""
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) < max(2, len(sample) // 200) or max(even, odd) < 1.5 * min(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _from_eight_bits(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
    broken = [len(run) for run in _BROKEN_BYTES.findall(text)]
    sound = len(text) - len(text.encode("ascii", "ignore")) - sum(broken)
    if sound >= sum(broken):
        return _BROKEN_BYTES.sub(_mend, text)
    if (declared := _in_declared_encoding(data)) is not None:
        return declared
    # Western text has an accent here and there. Whole words of high bytes are another script.
    if sum(length for length in broken if length >= 4) > max(8, sum(broken) / 3):
        raise BadInput("The text is not UTF-8, UTF-16 or Windows-1252. Save the file as UTF-8 and try again.")
    return data.decode("cp1252", "replace")


def _mend(run: re.Match[str]) -> str:
    """One stray byte was typed in a Windows editor; several are what is left of a cut character."""
    stray = run[0].encode(errors="surrogateescape")
    return stray.decode("cp1252", "replace") if len(stray) == 1 else "\ufffd"


def _in_declared_encoding(data: bytes) -> str | None:
    declared = _DECLARED.search(data[:2048])
    if declared is None:
        return None
    try:
        name = codecs.lookup(declared[1].decode()).name
        if name.startswith(("utf", "ascii", "iso8859-1")) and name != "iso8859-15":
            return None
        return data.decode(name)
    except (LookupError, ValueError):
        return None


def tidy(text: str) -> str:
    """Without what copying from a web page, a terminal or a Mac adds unseen."""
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

"""Shortens and redacts a tool's call and output, and normalises them so that failures can be compared."""

import json
import re
from functools import lru_cache

from pydantic import JsonValue

from engram.text.chunks import clip_middle
from engram.text.escape import one_line
from engram.text.redact import redact

_CALL_CHARS = 400
_ARGUMENT_CHARS = 160
_LINE_CHARS = 300
_EXCERPT_CHARS = 1_200
_SEARCHED_CHARS = 200_000
_COMMAND_FIELDS = ("command", "cmd", "script")
_OUTPUT_FIELDS = ("error", "stderr", "message", "text", "content", "output", "stdout", "result")
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f]")

_VARYING = re.compile(
    r"""
    (?:(?:/private)?(?:/var)?/tmp|(?:/private)?/var/folders|/dev/shm|\$TMPDIR|\\Temp)[/\\][^\s'":,)]*
    | \b\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_-]\d\d(?:[:_-]\d\d)?(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?
    | \b(?:(?:mon|tue|wed|thu|fri|sat|sun),?\ +)?(?:\d\d?\ )?
      (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\ +\d+\b
    | (?<![\w.:])\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\ ?[ap]m)?\b
    | \b\d+(?:\.\d+)?\ ?(?:[mnµ]?s|secs?|(?:milli)?seconds?|mins?|minutes?)\b
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b | \b0x[0-9a-f]{6,}\b
    | (?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{7,}\b | \b\d{6,}\b
    | \b(?:pid|process|thread|job|run|task|attempt|request|transaction|worker)[ =:\#-]*\d+\b
    | (?<=[a-z])\[\d{2,}\]
    | (?:\b|(?<=_)|(?<=request)|(?<=trace))id["']?[ =:]+["']?(?=[\w-]*\d)[\w-]+
    | \b(?:req|txn|run|job|call|trace|tmp)[_-](?=[a-z]*\d)\w{4,}
    | (?<=line\ )\d+(?=:\ +\d+\ killed) | \b\d+(?=\ +(?:killed|segmentation|aborted))
    """,
    re.IGNORECASE | re.VERBOSE,
)

_SIGNS = [
    (weight, re.compile(pattern, re.IGNORECASE))
    for weight, pattern in [
        (3, r"^(?:E\s+)?[\w.]*(?:error|exception)(?:\[\w+\]| \w+)?:\s*\S|^(?:fatal|panic):"),
        (2, r"\berr(?:or)?\b|\bfatal\b|exception|\bfail(?:ed|ure|s)?\b|(?-i:\bE[A-Z]{4,}\b)"),
        (
            3,
            r"denied|refused|not found|no such|timed? ?out|can(?:no|')t|could(?: no|n')t|unable to"
            r"|invalid|missing|unknown|unrecognized|not permitted|unauthori[sz]ed|forbidden"
            r"|already (?:in use|exists)|no space|does not exist|rejected|killed|exceeded|too many|undefined"
            r"|no module",
        ),
        (
            -6,
            r"^(?:traceback|warn|hint|note|help|usage|at |file \"|raise |>|[=_-]{3})|\bwarn(?:ing)?\b"
            r"|\b0 (?:errors|failed)|complete log|for more (?:info|details)|during handling"
            r"|above exception",
        ),
        (-4, r"exit(?:ed with)? (?:code|status)|non-zero|^make.*\*\*\*|command failed|failed to push some"),
    ]
]


def call_text(arguments: JsonValue) -> str:
    """On one line and redacted: the command, or the arguments as JSON with long values cut short."""
    if isinstance(arguments, str):
        arguments = fields_of(arguments) or arguments
    if isinstance(arguments, dict):
        command = next((arguments[field] for field in _COMMAND_FIELDS if arguments.get(field)), None)
        if command is None:
            return _as_json(arguments)
        arguments = command
    if isinstance(arguments, list):
        arguments = " ".join(map(_flat, arguments))
    return clip_middle(one_line(_safe(_flat(arguments))), _CALL_CHARS)


def fields_of(call: str) -> dict[str, JsonValue] | None:
    """The arguments of a call that is a JSON object."""
    try:
        fields: dict[str, JsonValue] | None = json.loads(call) if call.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return fields


def _flat(value: JsonValue) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _safe(text: str) -> str:
    """Redacts. Call it before cutting the text, since a cut secret may no longer be recognised."""
    return redact(_COLOURS.sub("", text.encode(errors="replace").decode()))


def _as_json(arguments: dict[str, JsonValue]) -> str:
    """The shortest values go in first: they name the target, and the long ones are its content."""
    values = {name: clip_middle(one_line(_safe(_flat(v))), _ARGUMENT_CHARS) for name, v in arguments.items()}
    kept: dict[str, str] = {}
    for name in sorted(values, key=lambda name: len(values[name])):
        if len(json.dumps(kept | {name: values[name]}, ensure_ascii=False)) <= _CALL_CHARS:
            kept[name] = values[name]
    # Redacted again, because some values are secrets only by their names.
    return one_line(_safe(json.dumps(kept, ensure_ascii=False, sort_keys=True))) if kept else ""


def excerpt(output: JsonValue) -> str:
    """The start, the end and the error line of a failed tool's output, redacted."""
    whole = _safe(_words_in(output)).strip()
    if len(whole) <= _EXCERPT_CHARS:
        return whole
    line = error_line(clip_middle(whole, _SEARCHED_CHARS))
    head, tail = whole[: _EXCERPT_CHARS // 3], whole[-_EXCERPT_CHARS // 3 :]
    # Whole lines where there are any, so that half a line never passes for the error.
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return "\n…\n".join([head, tail] if line in one_line(f"{head} {tail}") else [head, line, tail])


def _words_in(output: JsonValue) -> str:
    """The text of a tool's output, taken out of any structure that the host put around it."""
    if isinstance(output, list):
        return "\n".join(filter(None, map(_words_in, output)))
    if isinstance(output, dict) and (parts := [output[name] for name in _OUTPUT_FIELDS if output.get(name)]):
        return _words_in([part for part in parts if part is not True])
    return _flat(output)


def message_of(output: str) -> str:
    """A short output whole, or the error line of a longer one."""
    return one_line(output) if len(output) <= _LINE_CHARS else error_line(output)


def error_line(output: str) -> str:
    """The line that best says what went wrong."""
    lines = [clip_middle(one_line(line), _LINE_CHARS) for line in output.splitlines()]
    lines = [line for line in lines if any(map(str.isalnum, line))]
    if not lines:
        return ""
    scores = [sum(weight for weight, sign in _SIGNS if sign.search(line)) for line in lines]
    highest = max(scores)
    best = [line for line, score in zip(lines, scores, strict=True) if score == highest]
    # A compiler's first error causes the rest, but a traceback and an unmarked log end with the cause.
    return best[-1] if highest <= 0 or "Traceback (most recent" in output else best[0]


@lru_cache(maxsize=2_000)
def normalised(text: str) -> str:
    """The text without what changes from run to run. Ports, versions and status codes stay."""
    return _VARYING.sub("*", text)

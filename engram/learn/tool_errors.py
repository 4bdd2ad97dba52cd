"""What is kept of a tool's call and output, and when two failures are one."""

import json
import re

from pydantic import JsonValue

from engram.ids import derive_id

CALL_CHARS = 500
OUTPUT_CHARS = 4_000
_ARGUMENT_CHARS = 160
_LINE_CHARS = 300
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
    | \b(?:pid|process|thread|job|run|task|attempt|request|transaction|worker)[ =:\#-]*\d+\b | (?<=[a-z])\[\d{2,}\]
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
            r"denied|refused|not found|no such|timed? ?out|can(?:no|')t|could(?: no|n')t|unable to|invalid|missing"
            r"|unknown|unrecognized|not permitted|unauthori[sz]ed|forbidden|already (?:in use|exists)|no space"
            r"|does not exist|rejected|killed|exceeded|too many|undefined|no module",
        ),
        (
            -6,
            r"^(?:traceback|warn|hint|note|help|usage|at |file \"|raise |>|[=_-]{3})|\bwarn(?:ing)?\b|\b0 (?:errors|failed)"
            r"|complete log|for more (?:info|details)|during handling|above exception",
        ),
        (-4, r"exit(?:ed with)? (?:code|status)|non-zero|^make.*\*\*\*|command failed|failed to push some"),
    ]
]


def clip(text: str, limit: int) -> str:
    """Keeps both ends, because tools put the cause either first or last."""
    if len(text) <= limit:
        return text
    gap = "\n…\n" if "\n" in text else " … "
    head = (limit - len(gap)) // 2
    return text[:head] + gap + text[len(text) - (limit - len(gap) - head) :]


def call_text(arguments: JsonValue) -> str:
    """The command line, or the arguments as JSON with long values cut short."""
    if isinstance(arguments, dict):
        command = next((arguments[field] for field in _COMMAND_FIELDS if arguments.get(field)), None)
        if command is None:
            return _as_json(arguments)
        arguments = command
    if isinstance(arguments, list):
        arguments = " ".join(map(_flat, arguments))
    return clip(" ".join(_flat(arguments).split()), CALL_CHARS)


def _flat(value: JsonValue) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _as_json(arguments: dict[str, JsonValue]) -> str:
    """The shortest values go in first: they name the target, and the long ones are its content."""
    kept: dict[str, str] = {}
    for name, value in sorted(((name, _flat(value)) for name, value in arguments.items()), key=lambda a: len(a[1])):
        value = clip(" ".join(value.split()), _ARGUMENT_CHARS)
        if len(json.dumps(kept | {name: value}, ensure_ascii=False)) <= CALL_CHARS:
            kept[name] = value
    return json.dumps(kept, ensure_ascii=False, sort_keys=True) if kept else ""


def output_text(output: JsonValue) -> str:
    """The words in a tool's output, however the host wrapped them."""
    if isinstance(output, list):
        return "\n".join(filter(None, map(output_text, output)))
    if isinstance(output, dict) and (parts := [output[field] for field in _OUTPUT_FIELDS if output.get(field)]):
        return output_text([part for part in parts if part is not True])
    return _flat(output)


def telling_line(output: str) -> str:
    """The line that says what went wrong, rather than that something did."""
    lines = [" ".join(line.split()) for line in _COLOURS.sub("", output).splitlines()]
    lines = [clip(line, _LINE_CHARS) for line in lines if any(character.isalnum() for character in line)]
    if not lines:
        return ""
    scores = [sum(weight for weight, sign in _SIGNS if sign.search(line)) for line in lines]
    best = [line for line, score in zip(lines, scores, strict=True) if score == max(scores)]
    # A compiler's first error causes the rest, but a traceback and an unmarked log end with the cause.
    return best[-1] if max(scores) <= 0 or "Traceback (most recent" in output else best[0]


def steady(text: str) -> str:
    """Without what changes from run to run. Ports, versions and status codes stay."""
    return _VARYING.sub("*", text)


def signature(tool: str, call: str, line: str) -> str:
    return derive_id([tool, steady(call), steady(line)])

"""Whether a later tool call does what an earlier one failed at. Calls come from `call_text`."""

import re
import shlex
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePosixPath

from engram.understanding.tool_errors.signatures import fields_of, normalised

_WRAPPER = re.compile(
    r"^(?:\w+=\S*|sudo(?: -\w+)*|env|time|timeout \S+|npx|uvx|uv(?= pip)|(?:uv|poetry|pipenv) run"
    r"|(?:bundle|pnpm) exec|\S*python[\d.]* -m|(?:ba|z)?sh(?= \S+\.sh))\s+"
)
_REDIRECT = re.compile(r"\s\d?>>?&?\s?\S+")
_SAME_PROGRAM = {"pnpm": "npm", "yarn": "npm", "bun": "npm", "podman": "docker", "apt-get": "apt"}
_DOES_LESS = frozenset({"--help", "--version", "--dry-run", "--collect-only", "--list", "--deselect", "-k"})
_LOOKS = re.compile(
    r"(?:ls|ll|cat|head|tail|less|grep|rg|find|pwd|cd|echo|which|whoami|wc|stat|file|tree|ps|lsof|df|du|date"
    r"|sleep|man|printenv|sed -n|test|\[ -\w|command -v|git (?:status|log|diff|show|branch)"
    r"|(?:docker|kubectl) (?:ps|logs|get|describe))\b[^>]*"
)
_READING_TOOL = re.compile(
    r"read|search|grep|glob|list|fetch|view|get|find|todo|memory|status", re.IGNORECASE
)
_TARGET_FIELD = re.compile(
    r"(?:path|file|filename|url|uri|query|sql|pattern|name|id|action|target|to|channel)$", re.I
)
_OTHER_BUILD = re.compile(r"[-_](?:binary|bin|headless|cpu|slim|lite)$")
_NOT_THERE = re.compile(
    r"not found|no such|unknown|not exist|no matching|not a \w+ command|missing|404|did not match", re.I
)
_FILE_FIELD = re.compile(r"(?i)path|file|dir|pattern|glob")
_NO_FILE = re.compile(
    r"(?i)no such file|ENOENT|FileNotFound|(?:file|path|directory|folder)\b.{0,200}(?:not exist|not found)"
    r"|(?:cannot|can't|could not|couldn't) find (?:the )?(?:file|path)|no (?:files|matches) (?:were )?found"
)
_BROKEN_PROGRAM = re.compile(r"(?i)command not found|\bspawn |shared librar|denied")
_BARE_STATUS = re.compile(r"(?i)\W*(?:no output\W*)?(?:[\w ]*exit(?:ed with)? (?:code|status):? [12])?\W*")
_SILENT_LOOKUP = re.compile(r"(?:^|[\s|;&])(?:grep|rg|ls|find|test|\[|which|command -v) ")


@dataclass(frozen=True)
class _Command:
    program: str
    options: tuple[str, ...]
    operands: tuple[str, ...]
    option_values: frozenset[str]
    """The operands that follow an option, and so may belong to it."""


def same_job(failed: str, error: str, later: str) -> bool:
    """True for the same call, or an edit of it that still aims at the same thing."""
    if normalised(failed) == normalised(later):
        return True
    before, after = _fields(failed), _fields(later)
    if before is not None and after is not None:
        return _same_request(before, after, error)
    wanted, done = _commands(failed), _commands(later)
    wanted = [command for command in wanted if not _LOOKS.fullmatch(command.program)] or wanted[-1:]
    return bool(wanted) and all(any(_edited(old, new, error) for new in done) for old in wanted)


def only_looks(tool: str, call: str) -> bool:
    """Whether the call changes nothing, and so cannot be the step that made another work."""
    if _READING_TOOL.search(tool):
        return True
    parts = re.split(r"\s*(?:&&|\|\|?|;)\s*", re.sub(r"\s2>\S+", "", call))
    return all(_LOOKS.fullmatch(part) or part.endswith(("--help", "--version")) for part in parts)


def is_empty_lookup(tool: str, call: str, error: str) -> bool:
    """Whether the call only looked for a file or for text in files, and there was none."""
    if (fields := _fields(call)) is not None:
        looks = bool(_READING_TOOL.search(tool)) and any(map(_FILE_FIELD.search, fields))
    else:
        looks = bool(call) and only_looks(tool, call)
    # grep, test and which say that they found nothing by their exit status alone.
    is_silent = fields is None and _BARE_STATUS.fullmatch(error) and _SILENT_LOOKUP.search(call)
    return looks and bool(is_silent or (_NO_FILE.search(error) and not _BROKEN_PROGRAM.search(error)))


def as_step(tool: str, call: str) -> str:
    """A call as a step of a fix: the whole command, or for another tool only its target."""
    if (fields := _fields(call)) is None:
        return call
    return " ".join([tool, *(value for name, value in fields.items() if _TARGET_FIELD.search(name))])


def _fields(call: str) -> dict[str, str] | None:
    fields = fields_of(call)
    return None if fields is None else {name: str(value) for name, value in fields.items()}


def _same_request(before: dict[str, str], after: dict[str, str], error: str) -> bool:
    shared = before.keys() & after.keys()
    if targets := [name for name in shared if _TARGET_FIELD.search(name)]:
        return all(_same_target(before[name], after[name], error) for name in targets)
    kept = sum(_same_target(before[name], after[name], error) for name in shared)
    return kept * 2 > len(before) or (bool(before) and set(before.values()) <= set(after.values()))


@lru_cache(maxsize=2_000)
def _commands(line: str) -> list[_Command]:
    commands = []
    for part in re.split(r"&&|\|\||;", _REDIRECT.sub("", line)):
        part = part.partition(" | ")[0].strip()
        while wrapper := _WRAPPER.match(part):
            part = part[wrapper.end() :]
        try:
            words = shlex.split(part.replace("docker-compose ", "docker compose "))
        except ValueError:
            words = part.split()
        if words:
            commands.append(_command(words))
    return commands


def _command(words: list[str]) -> _Command:
    program = PurePosixPath(words[0]).name.rstrip("0123456789.")
    options, operands, values = [], [], set()
    for previous, word in pairwise(words):
        follows_option = previous.startswith("-") and "=" not in previous
        if word.startswith("-") or (follows_option and word.isdigit()):
            options.append(word)
            continue
        operands.append(word)
        if follows_option:
            values.add(word)
    return _Command(_SAME_PROGRAM.get(program, program), tuple(options), tuple(operands), frozenset(values))


def _edited(old: _Command, new: _Command, error: str) -> bool:
    added_options = set(new.options) - set(old.options)
    if added_options & _DOES_LESS or not (
        old.program == new.program or _mistyped(old.program, new.program, error)
    ):
        return False
    lost = [a for a in old.operands if not any(_same_target(a, b, error) for b in new.operands)]
    gained = [b for b in new.operands if not any(_same_target(a, b, error) for a in old.operands)]
    # An option's value may change when the error blames it, as with a wrong host or user.
    if not all(word in old.option_values and word in error and "/" not in word for word in lost):
        return False
    if len(lost) == len(old.operands) > 0 and not set(gained) <= new.option_values:
        return False
    # A further operand narrows the job to one test or one package, unless an option came with it.
    free = [word for word in gained if word not in new.option_values or "/" in word]
    return not free or (bool(old.operands) and (bool(added_options) or all(word in error for word in free)))


def _same_target(a: str, b: str, error: str) -> bool:
    if _unversioned(a) in (_unversioned(b), _OTHER_BUILD.sub("", _unversioned(b))):
        return True
    if " " in a:  # A query or a statement.
        changed = set(a.split()) - set(b.split())
        blamed = not changed or any(word.strip("'\",;()") in error for word in changed)
        return blamed and SequenceMatcher(None, a.split(), b.split()).ratio() >= 0.7
    one, other = PurePosixPath(a), PurePosixPath(b)
    moved = one.name == other.name or (one.parent, one.stem) == (other.parent, other.stem)
    return (moved and bool(_NOT_THERE.search(error))) or _mistyped(one.name, other.name, error)


def _unversioned(word: str) -> str:
    """A package without its version, and an address without its scheme and port."""
    return re.sub(r"^https?://|^\./|/$|(?:[=<>~]=|[@:<>])[\d.^*]+(?=/|$)|@latest$", "", normalised(word))


def _mistyped(a: str, b: str, error: str) -> bool:
    if not (a in error and _NOT_THERE.search(error)) or re.findall(r"\d+", a) != re.findall(r"\d+", b):
        return False
    return sorted(a) == sorted(b) or (len(a) > 5 and SequenceMatcher(None, a, b).ratio() >= 0.88)

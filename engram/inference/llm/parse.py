"""Extracts and validates the JSON in a model's reply, or raises `BadReply`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import get_origin

from pydantic import BaseModel, ValidationError

from engram.base.errors import BadReply
from engram.domain.language_model import Reply

_THOUGHT_START = re.compile(r"\s*(?:<(?:think|thinking|thought|reasoning)>|\[THINK\])", re.I)
_THOUGHT_END = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]", re.I)
_FENCE = re.compile(r"```[a-zA-Z5]{0,10}\s{0,40}(?=[{\[])")
_JSON_START = re.compile(r"""\{\s*(?:["'][^"\n]{0,80}(?:["']\s*:|\Z)|\Z)|\[\s*(?:\{|"|\Z)""")
_STRING = r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)'
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[{{}}\[\]]", re.S)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])", re.S)
_REFUSAL = re.compile(r"(?i)\b(sorry|can['’]?t|cannot|unable to|won['’]t|not able to|maaf)\b")

_PROBLEMS = {
    "cut_off": "The model's reply was cut off",
    "empty": "The model's reply was empty",
    "refusal": "The model refused to answer",
    "unparsable": "The model's reply was not the JSON that was asked for",
    "filtered": "The provider's content filter blocked the request or its reply",
    "too_long": "The request was too long for the model's context window",
    "degenerate": "The model's reply repeated itself, lost too much or made things up",
}


def bad_reply(problem: str) -> BadReply:
    advice = "If this keeps happening, set `llm.model` to another model."
    return BadReply(f"model_{problem}", f"{_PROBLEMS[problem]}. {advice}")


def parse_reply(text: str, reply: type[Reply]) -> Reply:
    answer = _without_thoughts(text).strip()
    if not answer:
        raise bad_reply("empty")
    found = _outermost_json(answer)
    if not found:
        raise bad_reply("refusal" if _REFUSAL.search(answer[:200]) else "unparsable")
    # Only one candidate is tried: an echo of the empty format must not stand in for a broken answer.
    best = max(found, key=len)
    # Pydantic's error quotes its input, so ours is raised where it cannot be chained to that.
    with suppress(ValueError, ValidationError, RecursionError, TypeError):
        return reply.model_validate(_as_object(_load(best), reply))
    raise bad_reply("unparsable")


def _without_thoughts(text: str) -> str:
    if text.lstrip().startswith(("{", "```")):
        return text
    # Some chat templates write the opening tag themselves, so only the closing one is seen.
    if end := _THOUGHT_END.search(text):
        return text[end.end() :]
    if _THOUGHT_START.match(text):
        raise bad_reply("cut_off")
    return text


def _outermost_json(answer: str) -> list[str]:
    if not answer.startswith(("{", "[")) and (fence := _FENCE.search(answer)):
        answer = answer[fence.end() :]
    if re.match(r"\[\s*\]\s*(?:```|\Z)", answer):
        return ["[]"]
    return list(_balanced_spans(answer))


def _balanced_spans(text: str) -> Iterator[str]:
    position = 0
    while start := _JSON_START.search(text, position):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, start.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if depth == 0:
                position = token.end()
                break
        else:
            raise bad_reply("cut_off")
        yield text[start.start() : position]


def _load(span: str) -> object:
    tidy = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or "", span)
    value = json.loads(tidy, strict=False, object_pairs_hook=_without_overwriting)
    # An escaped half of an emoji is valid JSON, but could not be stored.
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _without_overwriting(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) != value:
            raise ValueError("a key has two values")
    return fields


def _as_object(value: object, reply: type[BaseModel]) -> object:
    """A bare list stands for the reply's only list. An object with none of its fields is not a reply."""
    fields = reply.model_fields
    lists = [name for name, field in fields.items() if get_origin(field.annotation) is list]
    if isinstance(value, list) and len(lists) == 1:
        return {lists[0]: value}
    has_required = any(field.is_required() for field in fields.values())
    if isinstance(value, dict) and not has_required and not value.keys() & fields.keys():
        raise ValueError("no known field")
    return value

"""Reading settings from `config.toml` and the environment, and changing that file."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, cast, get_origin

import tomlkit
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from engram.base.errors import BadInput
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.settings import AgentSettings, Settings

_PREFIX = "ENGRAM_"


def load_settings(home: Home, environment: Mapping[str, str] = os.environ) -> Settings:
    values = _parse(home, _read(home))
    for name, text in environment.items():
        if name.startswith(_PREFIX) and "__" in name:
            path = name.removeprefix(_PREFIX).lower().split("__")
            _put(values, path, _from_environment(path, text))
    return _validate(home, values)


def change_settings(home: Home, changes: Mapping[tuple[str, ...], object]) -> None:
    """Set keys in `config.toml`, keeping its comments. None removes a key. It applies at the next start."""
    text = _read(home)
    _parse(home, text)
    document = tomlkit.parse(text)
    for path, value in changes.items():
        _put(document, path, value)
    text = tomlkit.dumps(document)
    _validate(home, _parse(home, text))
    home.create()
    write_atomically(home.config, text)


def _read(home: Home) -> str:
    try:
        return home.config.read_text(encoding="utf-8-sig") if home.config.exists() else ""
    except UnicodeDecodeError:
        raise BadInput(f"{home.config} is not UTF-8 text. Save it as UTF-8.") from None


def _parse(home: Home, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{home.config} is not valid TOML: {error}. Correct that line.") from None


def _put(tree: Any, path: Sequence[str], value: object) -> None:
    for name in path[:-1]:
        if not isinstance(tree.get(name), dict):
            tree[name] = {}
        tree = tree[name]
    if value is None:
        tree.pop(path[-1], None)
    else:
        tree[path[-1]] = value


def _section(path: Sequence[object]) -> type[BaseModel] | None:
    """The model that holds the last key of `path`."""
    if len(path) == 1:
        return Settings
    if path[0] == "agents":
        return AgentSettings
    field = Settings.model_fields.get(str(path[0]))
    return cast("type[BaseModel]", field.annotation) if field else None


def _from_environment(path: Sequence[str], text: str) -> object:
    section = _section(path)
    field = section.model_fields.get(path[-1]) if section else None
    if field is None or get_origin(field.annotation) is not list:
        return text or None
    if not text.lstrip().startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return json.loads(text)
    except ValueError:
        return text


def _validate(home: Home, values: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = " ".join(map(_explain, error.errors()))
        raise BadInput(f"{problems} Correct it in {home.config} or in its ENGRAM_ variable.") from None


def _explain(problem: ErrorDetails) -> str:
    path = problem["loc"]
    name = ".".join(map(str, path))
    section = _section(path)
    if problem["type"] != "extra_forbidden" or section is None:
        return f"The setting {name} is wrong: {problem['msg'].removeprefix('Value error, ')}."
    known = list(section.model_fields)
    if close := difflib.get_close_matches(str(path[-1]), known, n=1):
        return f"There is no setting {name}; did you mean {'.'.join(map(str, [*path[:-1], close[0]]))}?"
    return f"There is no setting {name}; the choices are {', '.join(known)}."

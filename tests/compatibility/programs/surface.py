"""The names that programs may rely on. It runs on the released code and on today's."""

from pydantic import BaseModel
from typer.main import get_command

import engram.model
from engram.cli.app import app as commands
from engram.settings import Settings


def public_surface(app):
    return {*_commands(get_command(commands), "engram"), *_routes(app), *_models(), *_settings()}


def _commands(command, name):
    yield name
    for parameter in command.params:
        yield from (f"{name} {option}" for option in parameter.opts if option.startswith("-"))
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{name} {word}")


def _routes(app):
    for path, methods in app.openapi()["paths"].items():
        for method, route in methods.items():
            yield f"{method} {path}"
            yield from (f"{method} {path} {parameter['name']}" for parameter in route.get("parameters", ()))


def _models():
    for name in engram.model.__all__:
        yield f"engram.model.{name}"
        model = getattr(engram.model, name)
        if isinstance(model, type) and issubclass(model, BaseModel):
            yield from (f"engram.model.{name}.{field}" for field in model.model_fields)


def _settings():
    defaults = Settings.model_validate({"agents": {"main": {}}}).model_dump()
    defaults["agents"] = defaults["agents"]["main"]
    for section, values in defaults.items():
        yield from (f"setting {section}.{name}" for name in values)

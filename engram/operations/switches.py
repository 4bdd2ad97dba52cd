"""Which hooks are on."""

from typing import Literal

from pydantic import BaseModel

from engram.base.home import Home
from engram.base.hook_names import Hook
from engram.settings import change_settings, load_settings

Switch = Literal["deployment", "trigger", "schedule"]
"""What can be turned off in Prefect."""


class HookState(BaseModel):
    name: Hook
    enabled: bool
    paused: bool = False
    """Its work waits: it was paused here or in Prefect, or its trigger is off."""
    off_in_prefect: list[Switch] = []
    waiting: int = 0


def switch_hook(home: Home, hook: Hook, *, on: bool) -> None:
    """In `config.toml`, whatever the environment adds."""
    others = [name for name in load_settings(home, environment=False).hooks.disabled if name != hook]
    change_settings(home, {("hooks", "disabled"): others if on else [*others, hook]})

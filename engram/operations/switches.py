"""Which hooks are on."""

from pydantic import BaseModel

from engram.base.home import Home
from engram.base.hook_names import Hook
from engram.settings import change_settings, load_settings


class HookState(BaseModel):
    name: Hook
    enabled: bool
    paused: bool = False
    waiting: int = 0


def switch_hook(home: Home, hook: Hook, *, on: bool) -> None:
    """In `config.toml`, whatever the environment adds."""
    others = [name for name in load_settings(home, environment=False).hooks.disabled if name != hook]
    change_settings(home, {("hooks", "disabled"): others if on else [*others, hook]})

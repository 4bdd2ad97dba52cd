"""Every deployment: its flow, the event that triggers it and its schedule. The runner runs nothing else."""

from datetime import timedelta
from importlib import import_module

from engram.base.hook_names import HOOKS, Hook
from engram.flows.hook import HookFlow
from engram.settings import Settings


def _flow_of(hook: Hook) -> HookFlow:
    """That of `hand-off` is `hand_off` in `flows/hand_off.py`."""
    name = hook.replace("-", "_")
    flow: HookFlow = getattr(import_module(f"engram.flows.{name}"), name)
    return flow


CATALOGUE: dict[Hook, HookFlow] = {hook: _flow_of(hook) for hook in HOOKS}


def trigger_of(hook: Hook) -> str:
    """The event that says "there is work for this hook". It carries nothing else."""
    return f"engram.{hook}.due"


def schedule_of(hook: Hook, settings: Settings) -> timedelta | None:
    every = CATALOGUE[hook].every
    return every(settings) if every and settings.runs(hook) else None

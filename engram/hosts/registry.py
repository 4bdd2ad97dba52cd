"""Every host that Engram connects to. Install, uninstall and doctor all read this list."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

from engram.base.home import Home
from engram.hosts.checks import Check
from engram.hosts.coding.agents import AGENTS, CodingAgent
from engram.hosts.dialog import Dialog

if TYPE_CHECKING:
    from engram.settings import Settings


class Adapter(Protocol):
    def install(self, home: Home, dialog: Dialog) -> None:
        """Safe to repeat."""

    def uninstall(self, home: Home, dialog: Dialog) -> None:
        """The memory stays."""

    def check(self, home: Home, settings: "Settings") -> Iterator[Check]:
        """Nothing, for somebody who does not use this host."""


@dataclass(frozen=True)
class Host:
    title: str
    adapter: Callable[[], Adapter]
    """Imports it, which other commands need not wait for."""
    can_join: bool = False
    """Whether it works with a service on another machine."""


def _openclaw() -> Adapter:
    from engram.hosts.openclaw.adapter import OpenClawAdapter

    return OpenClawAdapter()


def _coding(agent: CodingAgent) -> Adapter:
    from engram.hosts.coding.install import CodingAdapter

    return CodingAdapter(agent)


HOSTS = {
    "openclaw": Host("OpenClaw", _openclaw),
    **{name: Host(agent.title, partial(_coding, agent), can_join=True) for name, agent in AGENTS.items()},
}

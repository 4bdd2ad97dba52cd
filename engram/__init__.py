"""Long-term memory for AI agents. The public API is `Client` and the models in `engram.model`."""

from typing import TYPE_CHECKING

from engram.base.errors import EngramError

if TYPE_CHECKING:
    from engram.client import Client

__all__ = ["Client", "EngramError"]


def __getattr__(name: str) -> object:
    # On first use, because hooks import this package and must start in a few milliseconds.
    if name == "Client":
        from engram.client import Client

        return Client
    raise AttributeError(f"module 'engram' has no attribute {name!r}")

"""Long-term memory for AI agents. docs/api.md says what of this package is public."""

from typing import TYPE_CHECKING

from engram.base.errors import EngramError

if TYPE_CHECKING:
    from engram.client import Client
    from engram.client.asynchronous import AsyncClient

__all__ = ["AsyncClient", "Client", "EngramError"]


def __getattr__(name: str) -> object:
    # On first use, because hooks import this package and must start in a few milliseconds.
    if name == "Client":
        from engram.client import Client

        return Client
    if name == "AsyncClient":
        from engram.client.asynchronous import AsyncClient

        return AsyncClient
    raise AttributeError(f"module 'engram' has no attribute {name!r}")

"""The service on another machine that a home has joined. Hooks use this, so it imports nothing heavy."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from engram.base.errors import BadInput
from engram.base.files import write_atomically
from engram.base.home import Home

if TYPE_CHECKING:
    from ssl import SSLContext

_URL = r"(?a)(?P<scheme>https?)://(?P<host>[\w.-]+|\[[\da-fA-F:]+\])(?::(?P<port>\d+))?(?:/[\w.~/-]*)?"
_LOOPBACK = r"127(?:\.\d+){3}|localhost|\[::1\]"


class Remote(NamedTuple):
    url: str
    token: str
    authority: str | None = None
    """A private authority's certificate, as PEM text."""
    read_only: bool = False

    @classmethod
    def of(cls, home: Home) -> "Remote | None":
        try:
            return cls(**json.loads(remote_file(home).read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            raise BadInput(
                f"{remote_file(home)} is damaged. Run `engram install` with --url and --token again."
            ) from None

    def save(self, home: Home) -> None:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(remote_file(home), json.dumps(self._asdict()))


def checked_url(url: str) -> str:
    """An address that a token may be sent to."""
    found = re.fullmatch(_URL, url)
    if not found or int(found["port"] or 0) > 65535:
        raise ValueError("must be an address such as https://memory.example, with no password or query")
    if found["scheme"] == "http" and not re.fullmatch(_LOOPBACK, found["host"]):
        raise ValueError("must start with https://, or tokens and memories would travel in the clear")
    return url.rstrip("/")


def is_on_this_machine(url: str) -> bool:
    found = re.fullmatch(_URL, url.lower())
    return bool(found and re.fullmatch(_LOOPBACK, found["host"]))


def remote_file(home: Home) -> Path:
    return home.path / "remote.json"


def refuse_if_joined(home: Home) -> None:
    """A service of its own would take the events that wait for the other one."""
    if remote := Remote.of(home):
        raise BadInput(
            f"This home uses the service at {remote.url}. To run one here, delete {remote_file(home)} first."
        )


def tls_context(authority: str | None = None) -> "SSLContext":
    """Trusts `authority` alone, or else the system's authorities and certifi's: macOS gives Python none."""
    import ssl

    context = ssl.create_default_context(cadata=authority)
    if authority is None:
        import certifi

        context.load_verify_locations(certifi.where())
    return context

"""A service's port and its keys."""

import json
import secrets
import socket
from dataclasses import asdict, dataclass

from engram.base.errors import EngramError
from engram.base.files import write_atomically
from engram.base.home import Home

DEFAULT_PORT = 7437


def listen(port: int | None) -> socket.socket:
    """With no port given, the usual one if it is free and otherwise any: clients read `service.json`."""
    try:
        return _bound(DEFAULT_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return _bound(0)
        raise EngramError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from None


def free_port(preferred: int) -> int:
    try:
        probe = _bound(preferred)
    except (OSError, OverflowError):
        probe = _bound(0)
    with probe:
        return int(probe.getsockname()[1])


def _bound(port: int) -> socket.socket:
    listener = socket.create_server(("127.0.0.1", port))
    # Connections inherit this. Without it, a small answer waits 40 ms for its headers' acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@dataclass(frozen=True)
class Keys:
    """They last across restarts, so that agents elsewhere and open browsers keep working."""

    token: str
    prefect_auth: str
    instance: str

    @classmethod
    def of(cls, home: Home) -> "Keys":
        path = home.path / "keys.json"
        if path.exists():
            return cls(**json.loads(path.read_text()))
        keys = cls(secrets.token_hex(24), f"engram:{secrets.token_hex(12)}", secrets.token_hex(4))
        write_atomically(path, json.dumps(asdict(keys)))
        return keys

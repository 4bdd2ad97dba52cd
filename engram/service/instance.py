"""A service's ports and its keys."""

import json
import secrets
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass

from engram.base.errors import EngramError
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.settings import ServiceSettings
from engram.storage.damage import set_aside

DEFAULT_PORT = 7437
_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Listeners:
    local: socket.socket
    """Plain HTTP at 127.0.0.1, which is what the commands and adapters of this machine speak."""
    public: socket.socket | None = None
    """Where `local` cannot serve as `service.host` too."""
    tls: ssl.SSLContext | None = None
    """For `public`."""


@contextmanager
def listen(service: ServiceSettings, port: int | None) -> Iterator[Listeners]:
    tls = _tls(service)
    # Clients of this machine read `service.json`, but a proxy or another machine needs the port to stay.
    may_move = port is None and service == ServiceSettings()
    port = DEFAULT_PORT if port is None else port
    try:
        first = _bound_near(port) if may_move else _bound(port, service.host)
    except OSError as error:
        raise EngramError(
            f"Port {port} of {service.host} cannot be used ({error.strerror})."
            " Check `service.host`, or choose another with --port."
        ) from None
    with first:
        if tls is None and service.host in (_LOOPBACK, "0.0.0.0"):
            yield Listeners(first)
        else:
            with _bound_near(first.getsockname()[1]) as local:
                yield Listeners(local, first, tls)


def _tls(service: ServiceSettings) -> ssl.SSLContext | None:
    if service.certificate_file is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password given, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(service.certificate_file, service.key_file, password="")
    except OSError as error:
        raise EngramError(
            f"The certificate or its key cannot be used ({error.strerror}). Set `service.certificate_file`"
            " and `service.key_file` to PEM files that belong together and have no password."
        ) from None
    return context


def free_port(preferred: int) -> int:
    with _bound_near(preferred) as probe:
        return int(probe.getsockname()[1])


def _bound_near(preferred: int) -> socket.socket:
    try:
        return _bound(preferred)
    except (OSError, OverflowError):
        return _bound(0)


def _bound(port: int, host: str = _LOOPBACK) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=512, dualstack_ipv6=host == "::")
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
            with suppress(ValueError, TypeError):
                return cls(**json.loads(path.read_bytes()))
            notice = (
                "keys.json could not be read, so there is a new token. Give it to agents on other machines."
            )
            set_aside(home, "keys", [path], notice)
        keys = cls(secrets.token_hex(24), f"engram:{secrets.token_hex(12)}", secrets.token_hex(4))
        write_atomically(path, json.dumps(asdict(keys)))
        return keys


def publish(home: Home, details: str) -> None:
    """Writes `service.json` unless it is right. Without it, no client finds the service or can stop it."""
    with suppress(FileNotFoundError):
        if home.service_file.read_bytes() == details.encode():
            return
    write_atomically(home.service_file, details)

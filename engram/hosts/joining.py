"""Joining a home to a service on another machine, and checking that it still answers."""

import re
from collections.abc import Iterator
from pathlib import Path
from ssl import SSLError

from engram.base.errors import BadInput, EngramError
from engram.base.home import Home
from engram.base.remote import Remote, checked_url, tls_context
from engram.hosts.checks import Check, from_message, passed
from engram.hosts.dialog import Dialog
from engram.hosts.forwarding import Refusal, forward_spool, post_remotely, send_events
from engram.storage import spool
from engram.storage.home_lock import is_locked

_SECONDS = 20


def join(home: Home, url: str, token: str, ca_file: Path | None, dialog: Dialog) -> None:
    """Nothing is saved unless the service accepts the token."""
    try:
        url = checked_url(url)
    except ValueError as error:
        raise BadInput(f"--url {error}. Use the service's `service.public_url`.") from None
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise BadInput("--token is not a token. Use what `engram tokens create` printed.")
    if is_locked(home):
        raise BadInput(
            f"A service runs in {home.path}. Run `engram stop`, or set ENGRAM_HOME to another folder."
        )
    remote = Remote(url, token, _authority(ca_file) if ca_file else None)
    remote = remote._replace(read_only=not _may_write(remote))
    remote.save(home)
    dialog.say(f"This machine now uses the memory at {url}.")
    if remote.read_only:
        dialog.say("The token is read-only, so nothing that is said here is remembered.")
    elif count := len(spool.waiting(home)):
        dialog.say(
            f"Earlier events that the next hook sends there: {count}. To keep them back, empty {home.spool}."
        )


def check_remote(home: Home, remote: Remote) -> Iterator[Check]:
    """It also sends what waits."""
    try:
        if _may_write(remote):
            forward_spool(home, remote, _SECONDS)
    except EngramError as error:
        yield from_message("Service", str(error))
    else:
        yield passed("Service", f"At {remote.url}, and it accepts this machine's token.")
    if count := len(spool.waiting(home)):
        yield from_message(
            "Spool", f"Events waiting on disk: {count}. They go once it takes them.", "warning"
        )
    yield from (from_message("Spool", loss, "warning") for loss in spool.losses(home))


def _may_write(remote: Remote) -> bool:
    """Raises unless the service accepts the token."""
    try:
        send_events(remote, [], _SECONDS)
    except Refusal as refusal:
        if refusal.status != 403:
            raise
        post_remotely(remote, "/v1/recall", b'{"query": "Hello", "limit": 1}', _SECONDS)
        return False
    return True


def _authority(path: Path) -> str:
    """Only the certificates, since the file may hold a key too."""
    text = path.read_text(encoding="ascii", errors="ignore")
    authority = "\n".join(re.findall(r"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", text))
    try:
        tls_context(authority)
    except (SSLError, ValueError):
        authority = ""
    if not authority:
        raise BadInput(f"{path} holds no certificate. Give --ca-file a PEM file.")
    return authority

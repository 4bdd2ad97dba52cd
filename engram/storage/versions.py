"""Refusing a home that a newer release wrote, before anything in it is touched."""

import json

from engram.base.errors import EngramError
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.storage.analytics import schema as analytics
from engram.storage.lance.version import STORE_FORMAT, store_version
from engram.storage.ledger import schema as ledger
from engram.storage.ledger.connection import ledger_version

CURRENT = {
    "ledger": len(ledger.MIGRATIONS),
    "store": STORE_FORMAT,
    "analytics": len(analytics.MIGRATIONS),
}


def refuse_newer(home: Home) -> None:
    marker = home.path / "versions.json"
    found = list(json.loads(marker.read_text()).items()) if marker.exists() else []
    found += [("ledger", ledger_version(home.ledger)), ("store", store_version(home.store))]
    for part, version in found:
        if version > CURRENT.get(part, 0):
            raise EngramError(
                f"{home.path} was written by a newer Engram (its {part} has format {version}) and was left"
                " untouched. Upgrade engram-flows, or set ENGRAM_HOME to another folder."
            )


def claim_current(home: Home) -> None:
    """Written before migrating, so that older releases also keep out of a half-migrated home."""
    marker = home.path / "versions.json"
    if not marker.exists() or json.loads(marker.read_text()) != CURRENT:
        write_atomically(marker, json.dumps(CURRENT))

"""Refusing a home that a newer release wrote, before anything in it is touched."""

import json

from engram.base.errors import EngramError
from engram.base.files import write_atomically
from engram.base.home import Home
from engram.storage.analytics import schema as analytics
from engram.storage.damage import set_aside
from engram.storage.lance.version import STORE_FORMAT, store_version
from engram.storage.ledger import schema as ledger
from engram.storage.ledger.connection import ledger_version

CURRENT = {"ledger": len(ledger.MIGRATIONS), "store": STORE_FORMAT, "analytics": len(analytics.MIGRATIONS)}


def refuse_newer(home: Home) -> None:
    found = list((_claimed(home) or {}).items())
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
    if marker.exists() and _claimed(home) is None:
        set_aside(home, "versions", [marker], "versions.json was written anew. Nothing was lost.")
    number = home.store / "VERSION"
    if number.exists() and not number.read_bytes().strip().isdigit():
        set_aside(home, "versions", [number], "lancedb/VERSION was written anew. Nothing was lost.")
    if _claimed(home) != CURRENT:
        write_atomically(marker, json.dumps(CURRENT))


def _claimed(home: Home) -> dict[str, int] | None:
    """None if the file is missing or damaged. The stores know their own formats too."""
    try:
        return {part: int(n) for part, n in json.loads((home.path / "versions.json").read_bytes()).items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return None

"""Opaque ids. They are safe to show to Prefect and DuckDB; a host's ids are not."""

import hashlib
import json
import os


def derive_id(*parts: object) -> str:
    """The same parts always give the same id, which makes a repeated write harmless."""
    return hashlib.blake2b(json.dumps(parts, default=str).encode(), digest_size=12).hexdigest()


def random_id() -> str:
    return os.urandom(12).hex()

"""Tokens that are good for one user and their groups. The home keeps only their hashes."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter, ValidationError

from engram.base import clock
from engram.base.errors import NotFound, Unavailable
from engram.base.files import write_atomically
from engram.base.home import Home


class Token(BaseModel):
    id: str
    user: str
    groups: list[str]
    read_only: bool
    created_at: datetime


_BY_DIGEST = TypeAdapter(dict[str, Token])


class Tokens:
    """The file is read for each request, so a change holds at once, whether or not the service runs."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.path / "tokens.json"

    def create(self, user: str, groups: Sequence[str] = (), *, read_only: bool = False) -> tuple[Token, str]:
        """The token and its secret, which cannot be had again."""
        secret = f"engram_{secrets.token_hex(24)}"
        token = Token(
            id=secrets.token_hex(4),
            user=user,
            groups=sorted(set(groups)),
            read_only=read_only,
            created_at=clock.now(),
        )
        with self._changing() as tokens:
            tokens[_digest(secret)] = token
        return token, secret

    def revoke(self, token_id: str) -> None:
        with self._changing() as tokens:
            digest = next((digest for digest, token in tokens.items() if token.id == token_id), None)
            if digest is None:
                raise NotFound("There is no token with that id. Run `engram tokens list`.")
            del tokens[digest]

    def all(self) -> list[Token]:
        return list(self._read().values())

    def find(self, secret: str) -> Token | None:
        return self._read().get(_digest(secret))

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Token]]:
        self._home.create()
        with FileLock(self._path.with_suffix(".lock")):
            tokens = self._read()
            yield tokens
            write_atomically(self._path, _BY_DIGEST.dump_json(tokens, indent=2).decode())

    def _read(self) -> dict[str, Token]:
        try:
            return _BY_DIGEST.validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return {}
        except ValidationError:
            raise Unavailable(
                "tokens_damaged",
                "tokens.json in the service's home is damaged. Delete it, and create the tokens again.",
            ) from None


def _digest(secret: str) -> str:
    """A secret of 192 random bits needs no salt and no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()

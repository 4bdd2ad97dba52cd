"""What a scoped token may do.

`TheEngine` and `TheService` refuse such a token. A route that is open to one takes `ToRead` or `ToWrite`
instead, and gets the engine only by passing its request through `Access.check`.
"""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel

from engram.base.errors import Forbidden
from engram.base.ids import derive_id
from engram.model import Event, Session
from engram.model.requests import ScopeQuery
from engram.runtime.callers import NO_CONVERSATION, ScopedSession
from engram.runtime.engine import Engine
from engram.storage.tokens import Token

_Request = TypeVar("_Request", bound=BaseModel)


class Access:
    def __init__(self, engine: Engine, token: Token | None) -> None:
        """No token means the administrator's."""
        self._engine, self._token = engine, token

    @property
    def is_read_only(self) -> bool:
        return self._token is not None and self._token.read_only

    def check(self, request: _Request) -> tuple[Engine, _Request]:
        """`request` is a `ScopeQuery` or has a `session`. It comes back as the token's user's."""
        return self._engine, self._confined(request)

    def check_events(self, events: Sequence[Event]) -> tuple[Engine, Sequence[Event]]:
        if self._token is None:
            return self._engine, events
        # An id that was seen is ignored, so one user's ids must not be able to use up another's.
        user = self._engine.user(self._token.user)
        return self._engine, [
            self._confined(event).model_copy(update={"id": derive_id(user, event.id)}) for event in events
        ]

    def _confined(self, request: _Request) -> _Request:
        if self._token is None:
            return request
        changes: dict[str, Any]
        if isinstance(request, ScopeQuery):
            changes = {"user": self._user_of(request, self._token)}
        else:
            claim = dict(request)["session"] or Session(id=NO_CONVERSATION)
            changes = {"session": ScopedSession(**dict(claim) | {"user": self._user_of(claim, self._token)})}
        return request.model_copy(update=changes)

    def _user_of(self, claim: Session | ScopeQuery, token: Token) -> str:
        if "user" in claim.model_fields_set and self._engine.user(claim.user) != self._engine.user(
            token.user
        ):
            raise Forbidden("user: this token is another user's. Leave `user` out, or use that user's token.")
        if claim.group is not None and claim.group not in token.groups:
            raise Forbidden("group: this token is not for that group. Ask for one that is.")
        return token.user


async def _to_read(request: Request) -> Access:
    return Access(request.app.state.service.engine, request.auth)


async def _to_write(request: Request) -> Access:
    access = await _to_read(request)
    if access.is_read_only:
        raise Forbidden("This token is read-only. Ask for one that may write.")
    return access


ToRead = Annotated[Access, Depends(_to_read)]
ToWrite = Annotated[Access, Depends(_to_write)]

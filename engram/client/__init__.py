"""The Python client: one method for each route."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from types import EllipsisType
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from engram.client.connection import Answer, Connection
from engram.model import (
    Accepted,
    Changes,
    Conflict,
    Context,
    Entity,
    EntityPage,
    Event,
    FactPage,
    Forgotten,
    Memory,
    Message,
    Session,
    SessionInfo,
    Status,
)
from engram.model.answers import Results

_Fields = Mapping[str, Any]


class Client:
    """With no arguments it finds the service of `ENGRAM_HOME`. Every failure is an `EngramError`.

    A dictionary is accepted wherever a model is.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 120) -> None:
        self._connection = Connection(url=url, token=token, timeout=timeout)

    def send(self, events: Event | _Fields | Sequence[Event | _Fields]) -> Accepted:
        """Returns once they are on disk."""
        many = [events] if isinstance(events, BaseModel | Mapping) else events
        typed = [{**_plain(e), "type": e.type} if isinstance(e, BaseModel) else e for e in many]
        return self._send(Accepted, "/v1/events", typed)

    def context(
        self,
        session: Session | _Fields,
        query: str | None = None,
        *,
        recent: Sequence[Message | _Fields] | None = None,
        tools: Sequence[str] | None = None,
        max_chars: int | None = None,
        already_loaded: Sequence[str] | None = None,
    ) -> Context:
        more = {"recent": recent, "tools": tools, "max_chars": max_chars, "already_loaded": already_loaded}
        return self._post(Context, "/v1/context", session=session, query=query, **more)

    def recall(
        self,
        query: str,
        *,
        session: Session | _Fields | None = None,
        limit: int | None = None,
        kinds: Sequence[str] | None = None,
        history: bool = False,
        as_of: date | str | None = None,
    ) -> list[Memory]:
        answer = self._post(
            Results[Memory],
            "/v1/recall",
            query=query,
            session=session,
            limit=limit,
            kinds=kinds,
            history=history,
            as_of=as_of and str(as_of),
        )
        return answer.results

    def remember(
        self,
        text: str,
        *,
        session: Session | _Fields | None = None,
        type: str | None = None,
        tags: Sequence[str] | None = None,
        pinned: bool | None = None,
        expires_on: date | str | None = None,
    ) -> Memory:
        more = {"type": type, "tags": tags, "pinned": pinned, "expires_on": expires_on}
        return self._post(Memory, "/v1/facts", text=text, session=session, **more)

    def edit(
        self,
        id: str,
        *,
        session: Session | _Fields | None = None,
        text: str | None = None,
        pinned: bool | None = None,
        expires_on: date | str | EllipsisType | None = ...,
        project: str | EllipsisType | None = ...,
    ) -> Memory:
        """None clears `expires_on` or `project`. A new `text` gives a new fact, which supersedes this one."""
        clearable = {"expires_on": expires_on, "project": project}
        body = _given({"session": session, "text": text, "pinned": pinned})
        body |= {name: value for name, value in clearable.items() if value is not ...}
        return self._send(Memory, f"/v1/facts/{_segment(id)}", body, "PATCH")

    def facts(
        self,
        *,
        user: str | None = None,
        group: str | None = None,
        type: str | None = None,
        status: str | None = None,
        source: str | None = None,
        record: str | None = None,
        entity: str | None = None,
        tag: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> FactPage:
        fields = {
            "type": type,
            "status": status,
            "source": source,
            "record": record,
            "entity": entity,
            "tag": tag,
        }
        return self._get(FactPage, "/v1/facts", user=user, group=group, limit=limit, cursor=cursor, **fields)

    def entities(
        self,
        *,
        user: str | None = None,
        group: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> EntityPage:
        return self._get(EntityPage, "/v1/entities", user=user, group=group, limit=limit, cursor=cursor)

    def entity(self, name: str, *, user: str | None = None, group: str | None = None) -> Entity:
        return self._get(Entity, f"/v1/entities/{_segment(name)}", user=user, group=group)

    def conflicts(self, *, user: str | None = None, group: str | None = None) -> list[Conflict]:
        return self._get(Results[Conflict], "/v1/conflicts", user=user, group=group).results

    def resolve_conflict(
        self, id: str, keep: Literal["old", "new", "both"], *, session: Session | _Fields | None = None
    ) -> Conflict:
        return self._post(Conflict, f"/v1/conflicts/{_segment(id)}/resolve", keep=keep, session=session)

    def forget(
        self,
        *,
        session: Session | _Fields | None = None,
        ids: Sequence[str] | None = None,
        matching: str | None = None,
        record: str | None = None,
        all: bool = False,
    ) -> Forgotten:
        choice = {"ids": ids, "matching": matching, "record": record, "all": all}
        return self._post(Forgotten, "/v1/forget", session=session, **choice)

    def session(
        self, id: str, *, user: str | None = None, group: str | None = None, agent: str | None = None
    ) -> SessionInfo:
        return self._get(SessionInfo, f"/v1/sessions/{_segment(id)}", user=user, group=group, agent=agent)

    def changes(self, since: int = 0) -> Changes:
        return self._get(Changes, "/v1/changes", since=since)

    def status(self) -> Status:
        return self._get(Status, "/v1/status")

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _get(self, answer: type[Answer], path: str, **query: object) -> Answer:
        return self._connection.ask(answer, "GET", path, params=_given(query))

    def _post(self, answer: type[Answer], path: str, **fields: object) -> Answer:
        return self._send(answer, path, _given(fields))

    def _send(self, answer: type[Answer], path: str, body: object, method: str = "POST") -> Answer:
        content = json.dumps(body, default=_plain)
        return self._connection.ask(
            answer, method, path, content=content, headers={"Content-Type": "application/json"}
        )


def _segment(id: str) -> str:
    return quote(id, safe="", errors="replace")


def _given(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _plain(value: object) -> Any:
    # A child whose user was left out takes its parent's, so defaults are not filled in.
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    return to_jsonable_python(value)

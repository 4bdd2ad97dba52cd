"""Shared by the import hooks: an import's destination, and facts from external sources."""

from collections.abc import Collection, Sequence
from datetime import datetime

from engram.base import clock
from engram.base.hook_names import Hook
from engram.base.ids import derive_id
from engram.domain.importance import first_importance
from engram.domain.outcome import NewWork
from engram.domain.payloads import Payload
from engram.domain.project import project_name
from engram.domain.record import Fact
from engram.domain.scope import Scope, scope_of
from engram.domain.text_fields import Label
from engram.model.fields import SourceKind
from engram.model.session import MAIN_AGENT
from engram.runtime.engine import Engine
from engram.sources.parts import Options
from engram.storage.lance import where
from engram.storage.lance.memories import Memories


class Destination(Payload):
    scope: Scope
    agent: Label
    project: Label | None = None
    session: Label | None = None
    record: Label
    at: datetime
    """When it arrived, which is the date of whatever has none."""
    use_model: bool = False
    ticket: Label | None = None
    """Set for what `engram ingest` brought, which waits for all the work that carries it."""

    @property
    def user(self) -> str:
        """The user whose file it is: a file never goes to a group's scope."""
        return self.scope.name

    def work(self, hook: Hook, job: Payload, weight: int, *, bulk: bool = True) -> NewWork:
        return NewWork.of(hook, job, scope=self.scope, thread=self.ticket, bulk=bulk, weight=max(1, weight))

    def id_of(self, engine: Engine, *parts: object) -> str:
        """An id that is the same whichever file or event brings the item, so that it is stored once."""
        owner = self.agent if engine.settings.agent(self.agent).isolated else None
        return derive_id(engine.scope(self.scope), owner, *parts)

    def fact(
        self,
        fact_id: str,
        source_kind: SourceKind,
        text: str,
        *,
        url: str | None,
        at: datetime | None = None,
        quote: str | None = None,
        topics: Sequence[str] = (),
    ) -> Fact:
        return Fact(
            id=fact_id,
            type="insight",
            text=text,
            scope=self.scope,
            agent=self.agent,
            project=self.project,
            origin="external",
            said_at=at or self.at,
            source_kind=source_kind,
            session=self.session,
            record=self.record,
            url=url,
            quote=quote,
            imported=True,
            made_by="rules",
            importance=first_importance("insight", "medium"),
            tags=list(topics),
            entities=list(dict.fromkeys([*topics, *filter(None, [project_name(self.project)])])),
        )


def destination(options: Options, record: str, at: datetime | None = None) -> Destination:
    return Destination(
        scope=scope_of(options.user),
        agent=options.agent or MAIN_AGENT,
        project=options.project,
        record=record,
        at=at or clock.now(),
        use_model=options.use_model,
        ticket=options.ticket,
    )


def superseded_elsewhere(memories: Memories, ids: Collection[str], record: str) -> set[str]:
    """Those of `ids` that a fact from another source superseded. Importing again does not restore them."""
    winners = memories.select(where.has_any("supersedes", ids)) if ids else []
    return {
        key
        for fact in winners
        if fact.record != record or fact.type == "correction"
        for key in fact.supersedes
    }

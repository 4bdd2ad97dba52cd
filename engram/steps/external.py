"""What bookmarks and research share: where their facts go, and what such a fact looks like."""

from collections.abc import Sequence
from datetime import datetime

from engram.engine import Engine
from engram.ids import derive_id
from engram.model.fields import SourceKind
from engram.store.importance import first_importance
from engram.store.record import Record
from engram.work.payloads import Payload


class Destination(Payload):
    scope: str
    agent: str
    project: str | None = None
    session: str | None = None
    record: str
    at: datetime
    """When it arrived, which is the date of whatever has none."""
    use_model: bool = False

    def id_of(self, engine: Engine, *parts: object) -> str:
        """The same whichever file or event brings the thing, so that it is stored once."""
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
    ) -> Record:
        return Record(
            id=fact_id,
            kind="fact",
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
            entities=list(dict.fromkeys([*topics, *([self.project] if self.project else [])])),
        )

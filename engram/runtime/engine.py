"""One open home: its settings, stores and models. The service has exactly one."""

import threading
from dataclasses import replace

from engram.base.home import Home
from engram.domain.outcome import NewWork
from engram.domain.record import Record
from engram.domain.scope import Scope, scope_of
from engram.inference.models import Models
from engram.model.session import MAIN_AGENT, OWNER
from engram.runtime.cache import Cache
from engram.runtime.failures import Problems
from engram.runtime.tool_watch import ToolWatch
from engram.settings import Settings
from engram.storage.access import Viewer
from engram.storage.analytics.database import Analytics
from engram.storage.lance.database import open_store
from engram.storage.lance.mending import mend_before_opening
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.salvage import check_ledger
from engram.storage.versions import claim_current, refuse_newer


class Engine:
    def __init__(self, home: Home, settings: Settings, *, repair: bool = False) -> None:
        """`repair` allows the repairs that may lose much, which are otherwise raised as `Damaged`."""
        refuse_newer(home)
        home.create()
        claim_current(home)
        self.home = home
        self.settings = settings
        self.zone = settings.owner.zone
        check_ledger(home, repair=repair)
        self.ledger = Ledger(home.ledger, self.zone)
        mend_before_opening(home, self.ledger, or_start_empty=repair)
        self.memories, self.notes = open_store(home.store)
        self.analytics = Analytics(home.analytics, self.ledger.activity)
        self.models = Models(settings, self.ledger.spending, home)
        self.problems: Problems = {}
        self.writing = threading.RLock()
        """Held from reading a record to writing it back. Never take it in a ledger transaction."""
        self.cache = Cache()
        self.url: str | None = None
        self.stored_embedder = self.ledger.marks.get("embedder")
        """The model that the stored vectors come from. None before the first vector."""

    def drop_cache(self) -> None:
        """After text has left the stores. The writer also throws away what running hooks have read."""
        self.cache = Cache()

    @property
    def tool_watch(self) -> ToolWatch:
        return self.cache.of(ToolWatch, lambda: ToolWatch(self.memories, self.ledger.work))

    @property
    def vectors_are_current(self) -> bool:
        return self.stored_embedder == self.models.embedder.name

    def queue(self, *work: NewWork, rank: int | None = None) -> None:
        for each in work:
            if self.settings.runs(each.hook):
                self.ledger.work.add(each, rank)
            else:
                self.ledger.count_skip(each.hook, "disabled")

    def user(self, sender: str) -> str:
        return OWNER if sender in self.settings.owner.ids else sender

    def scope(self, scope: str) -> Scope:
        """The owner's scope for any of the owner's ids, and otherwise `scope` itself."""
        user = Scope(scope).user
        return Scope(scope) if user is None else scope_of(self.user(user))

    def viewer(self, scope: str, agent: str = MAIN_AGENT, project: str | None = None) -> Viewer:
        isolated = frozenset(name for name, settings in self.settings.agents.items() if settings.isolated)
        own = self.scope(scope)
        viewer = Viewer((own,), agent=agent, project=project, isolated_agents=isolated)
        return viewer if own.user is None else replace(viewer, user=own.user)

    def shared(self, one: Record, other: Record) -> bool:
        """Whether the agents of both records see both."""
        if one.agent == other.agent:
            return True
        isolated = any(self.settings.agent(record.agent).isolated for record in (one, other))
        return not (one.agent_only or other.agent_only) and (
            not isolated or one.type == other.type == "profile"
        )

    def close(self) -> None:
        self.ledger.db.close()

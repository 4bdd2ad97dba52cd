"""Resolving the session that a request names to the scopes that it may read and write."""

from dataclasses import dataclass, replace

from engram.base import limits
from engram.base.ids import derive_id, random_id
from engram.domain.scope import OWNER_SCOPE, Scope, scope_of, task_scope
from engram.model import Session
from engram.model.session import OWNER
from engram.runtime.engine import Engine
from engram.runtime.failures import unless_disk_fails
from engram.storage.access import Viewer
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.sessions import SessionRow

NO_CONVERSATION = "api"
"""The session that commands and the page share. Its project holds for one request."""
_SCOPED_MARK = "scoped-session:"


class ScopedSession(Session):
    """Named by a scoped token, so its user is certain and its ids are nobody else's business.

    Whatever `id` and `parent` say, it resolves within its own user or group, and nobody else resolves to it.
    """


@dataclass(frozen=True)
class Caller:
    """A registered session, with its access."""

    session: SessionRow
    scope: str
    """Where it writes."""
    viewer: Viewer
    is_scoped: bool = False

    @property
    def is_member(self) -> bool:
        """In a group, and not the owner."""
        return Scope(self.session.root_scope).is_group and self.user != OWNER

    @property
    def is_scoped_member(self) -> bool:
        """A member with a token of their own, who may edit and forget only what they said."""
        return self.is_scoped and self.is_member

    @property
    def user(self) -> str:
        return self.viewer.user

    @property
    def agent(self) -> str:
        return self.session.agent

    @property
    def project(self) -> str | None:
        return self.viewer.project


def locate(engine: Engine, claim: Session | None, *, as_child: bool = False) -> Caller:
    """Registers the session when it is new. No session means the owner, outside any conversation."""
    claim = claim or Session(id=NO_CONVERSATION)
    user = engine.user(claim.user)
    root_scope = scope_of(user, claim.group)
    sessions, is_scoped = engine.ledger.sessions, isinstance(claim, ScopedSession)
    with engine.ledger.transaction():
        known = (
            sessions_of(engine.ledger, claim.id, root_scope, user) if is_scoped else sessions.named(claim.id)
        )
        own = next(
            (s for s in known if not s.is_child and (s.root_scope, s.agent) == (root_scope, claim.agent)),
            None,
        )
        child = next((s for s in known if s.is_child), None)
        if child is None and (as_child or claim.parent is not None):
            child = _new_child(engine.ledger, claim, root_scope, user)
        # A sender's own session is not taken over by somebody else's child that has the same id.
        if child and not (own and child.root_scope != root_scope and claim.parent is None and not as_child):
            if is_scoped:
                return replace(caller_of(engine, replace(child, user=user)), is_scoped=True)
            caller = caller_of(engine, child)
            # Naming the owner is what leaving `user` out looks like; naming a stranger earns no reads.
            stranger = root_scope not in (child.root_scope, OWNER_SCOPE)
            return replace(caller, viewer=replace(caller.viewer, scopes=())) if stranger else caller
        if own is None:
            own = SessionRow(
                random_id(), claim.id, claim.agent, root_scope, user, claim.project, False, None, None
            )
            sessions.add(own)
            if is_scoped:
                engine.ledger.marks.set(_SCOPED_MARK + own.key, "")
        elif claim.id == NO_CONVERSATION:
            own.project = claim.project
        elif claim.project not in (None, own.project):
            own.project = claim.project
            sessions.set_project(own.key, claim.project or "")
    return replace(caller_of(engine, replace(own, user=user)), is_scoped=is_scoped)


def locate_to_read(engine: Engine, claim: Session | None) -> Caller:
    """Like `locate`, but it also works on a full disk. A later request then registers the session."""
    with unless_disk_fails(engine.problems), engine.ledger.transaction():
        caller = locate(engine, claim)
    return caller  # noqa: RET504 - it is the commit that fails, so a return in the block would be lost.


def caller_of(engine: Engine, session: SessionRow) -> Caller:
    line = lineage(engine.ledger, session)
    scopes = tuple(task_scope(member.id) if member.is_child else member.root_scope for member in line)
    viewer = engine.viewer(scopes[0], session.agent, session.project)
    return Caller(
        session, scopes[0], replace(viewer, scopes=scopes, user=session.user, reads_as=line[-1].agent)
    )


def lineage(ledger: Ledger, session: SessionRow) -> list[SessionRow]:
    """The session, its parent, and so on. A parent is always registered first, so there are no loops."""
    line = [session]
    while line[-1].parent is not None:
        line.append(ledger.sessions.get(line[-1].parent))
    return line


def sessions_of(ledger: Ledger, session_id: str, root_scope: str, user: str) -> list[SessionRow]:
    """The sessions in `root_scope` that this user means by `session_id`."""
    names = (session_id, _scoped_child_id(session_id, root_scope, user))
    return [row for name in names for row in ledger.sessions.named(name) if row.root_scope == root_scope]


def _scoped_child_id(session_id: str, root_scope: str, user: str) -> str:
    """Makes a subagent's id unique to its user, since the id names a task scope across the whole home."""
    ending = f"@{derive_id(session_id, root_scope, user)}"
    return session_id[: limits.NAME_CHARS - len(ending)] + ending


def _new_child(ledger: Ledger, claim: Session, root_scope: str, user: str) -> SessionRow:
    parents = sessions_of(ledger, claim.parent, root_scope, user) if claim.parent else []
    if claim.parent and not parents and not claim.model_fields_set & {"user", "group"}:
        named = [
            s for s in ledger.sessions.named(claim.parent) if ledger.marks.get(_SCOPED_MARK + s.key) is None
        ]
        if len(named) == 1:
            parents, root_scope, user = named, named[0].root_scope, named[0].user
    parent = max(parents, key=lambda session: (session.is_child, session.agent == claim.agent), default=None)
    child = SessionRow(
        key=random_id(),
        id=_scoped_child_id(claim.id, root_scope, user) if isinstance(claim, ScopedSession) else claim.id,
        agent=claim.agent,
        root_scope=root_scope,
        user=parent.user if parent and parent.is_child else user,
        project=parent.project if parent else None,
        is_child=True,
        parent=parent.key if parent else None,
        handoff=None,
    )
    ledger.sessions.add(child)
    return child


def is_incognito(session_id: str) -> bool:
    return ":incognito-" in session_id

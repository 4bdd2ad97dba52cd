"""Which scopes one request to forget may change."""

from dataclasses import dataclass

from engram.domain.scope import OWNER_SCOPE, scope_of, task_scope
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine


@dataclass(frozen=True)
class Boundary:
    home: str
    """The scope that keeps the tombstones."""
    scopes: frozenset[str]


def boundary_of(engine: Engine, caller: Caller, *, whole_scope: bool) -> Boundary:
    """A user or group with all its children. A child that wipes its scope leaves its parent's alone."""
    root_scope = engine.scope(caller.session.root_scope)
    readable = {engine.scope(scope) for scope in caller.viewer.scopes}
    if root_scope not in readable or (whole_scope and caller.session.is_child):
        return Boundary(caller.scope, frozenset(readable & {caller.scope}))
    root_scopes = {root_scope}
    if root_scope == OWNER_SCOPE:
        root_scopes |= {scope_of(sender) for sender in engine.settings.owner.ids}
    children = (child for name in root_scopes for child in engine.ledger.sessions.children_in(name))
    return Boundary(root_scope, frozenset(root_scopes | {task_scope(child.id) for child in children}))

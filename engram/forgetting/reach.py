"""How far one request to forget may go."""

from dataclasses import dataclass

from engram.domain.scope import OWNER_SCOPE, scope_of, task_scope
from engram.runtime.engine import Engine
from engram.runtime.places import Place


@dataclass(frozen=True)
class Reach:
    home: str
    """The scope that keeps the tombstones."""
    scopes: frozenset[str]


def reach_of(engine: Engine, place: Place, *, whole_scope: bool) -> Reach:
    """A user or group with all its children. A child that wipes its scope leaves its parent's alone."""
    realm = engine.scope(place.session.realm)
    readable = {engine.scope(scope) for scope in place.viewer.scopes}
    if realm not in readable or (whole_scope and place.session.is_child):
        return Reach(place.scope, frozenset(readable & {place.scope}))
    realms = {realm}
    if realm == OWNER_SCOPE:
        realms |= {scope_of(sender) for sender in engine.settings.owner.ids}
    children = (child for name in realms for child in engine.ledger.sessions.children_in(name))
    return Reach(realm, frozenset(realms | {task_scope(child.id) for child in children}))

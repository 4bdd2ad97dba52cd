"""Replacing a fact with the user's own new wording."""

from engram.base.errors import BadInput
from engram.domain.record import Fact
from engram.operations.conflicts import keep_one
from engram.operations.remember import remember
from engram.pipeline.commit import commit
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine


def rewrite_fact(engine: Engine, caller: Caller, fact_id: str, text: str) -> str:
    """Returns the new fact's id. The old one stays as its history."""
    with engine.writing:
        old = engine.memories.get([fact_id]).get(fact_id)
        if not isinstance(old, Fact) or not old.is_current or old.is_summary:
            raise BadInput("Only a current fact can be corrected. Correct the one that replaced it.")
        new_id = remember(engine, caller, text, None if old.origin == "external" else old.type, old.tags).id
        if new_id != old.id:
            commit(engine, keep_one(engine.memories, engine.memories.get([new_id])[new_id], old))
        return new_id

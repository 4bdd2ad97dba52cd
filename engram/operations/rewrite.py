"""Replacing a fact with the user's own new wording."""

from engram.base.errors import BadInput
from engram.operations.conflicts import keep_one
from engram.operations.remember import remember
from engram.pipeline.commit import commit
from engram.runtime.engine import Engine
from engram.runtime.places import Place


def rewrite_fact(engine: Engine, place: Place, fact_id: str, text: str) -> str:
    """Returns the new fact's id. The old one stays as its history."""
    with engine.writing:
        old = engine.memories.get([fact_id]).get(fact_id)
        if old is None or old.kind != "fact" or old.status == "superseded" or old.is_summary:
            raise BadInput("Only a current fact can be corrected. Correct the one that replaced it.")
        new_id = remember(engine, place, text, None if old.origin == "external" else old.type, old.tags).id
        if new_id != old.id:
            commit(engine, keep_one(engine, engine.memories.get([new_id])[new_id], old))
        return new_id

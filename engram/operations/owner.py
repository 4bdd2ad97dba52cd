"""Moving a sender's memory to the owner, once `owner.ids` says that they are the same person."""

from engram.domain.scope import OWNER_SCOPE, scope_of
from engram.model.session import OWNER
from engram.runtime.engine import Engine
from engram.runtime.vectors import enrich_work
from engram.storage.lance import where
from engram.storage.lance.table import id_filters


def move_to_owner(engine: Engine) -> None:
    """Safe to repeat. Work that still waits is moved when it is stored."""
    senders = [sender for sender in engine.settings.owner.ids if sender != OWNER]
    if not senders:
        return
    scopes = [scope_of(sender) for sender in senders]
    theirs = where.any_of(where.one_of("scope", scopes), where.one_of("sender", senders))
    with engine.writing:
        for some in id_filters(engine.memories.ids(theirs)):
            records = engine.memories.select(some)
            for record in records:
                record.scope = engine.scope(record.scope)
                record.speaker = record.speaker and engine.user(record.speaker)
                record.sender = record.sender and engine.user(record.sender)
            # Enriching them again is what finds their conflicts with what the owner said before.
            facts = [
                record.id for record in records if record.kind == "fact" and record.status != "superseded"
            ]
            engine.queue(*enrich_work(facts, bulk=True))
            engine.memories.put(records, engine.memories.vectors(record.id for record in records))
        notes = engine.notes.select(where.one_of("scope", scopes))
        engine.notes.put(note.model_copy(update={"scope": OWNER_SCOPE}) for note in notes)
        for sender, scope in zip(senders, scopes, strict=True):
            engine.ledger.move_user(sender, scope, OWNER, OWNER_SCOPE)

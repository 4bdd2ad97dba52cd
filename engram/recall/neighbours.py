"""An episode is indexed with the messages around it: an answer often lacks its question's words."""

from engram.store.record import Record


def keyword_context(previous: Record | None, episode: Record, following: Record | None) -> str:
    return "\n".join(record.text for record in (previous, episode, following) if record)


def text_to_embed(record: Record) -> str:
    return record.text


def fact_context(record: Record) -> str:
    """The words by which a fact is found beside its own."""
    return "\n".join([record.text, *record.entities, *record.tags, record.url or ""])

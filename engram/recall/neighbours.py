"""An episode is indexed with the messages around it: an answer often lacks its question's words."""

import re

from engram.domain.record import Record

_NEIGHBOUR_CHARS = 500
_URL_SYNTAX = re.compile(r"^\w+://(?:www\.)?|[?#].*")


def keyword_context(previous: Record | None, episode: Record, following: Record | None) -> str:
    """The end of the message before and the start of the one after."""
    before = previous.text[-_NEIGHBOUR_CHARS:] if previous else ""
    after = following.text[:_NEIGHBOUR_CHARS] if following else ""
    return f"{before}\n{after}".strip()


def fact_context(record: Record) -> str:
    """The words by which a fact is found beside its own."""
    return "\n".join([*record.entities, *record.tags, _URL_SYNTAX.sub("", record.url or "")]).strip()


def text_to_embed(record: Record) -> str:
    """The bare text: with its neighbours, a message's vector says less about it."""
    return record.text

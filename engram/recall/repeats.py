"""Results that only say again what another says."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engram.domain.project import are_apart
from engram.domain.record import SUMMARY, Record, fingerprint
from engram.recall.search import Hit
from engram.text.terms import terms

_NEW_TERMS = 4
_REORDERED = 120
_PARTICULAR = re.compile(r"\w*\d\w*|(?<=[\w,] )[A-Z]\w+")


def distinct(hits: Sequence[Hit]) -> list[Hit]:
    """Each text once, in the place of its best copy. A fact is preferred to the message that it quotes."""
    kept: list[Hit] = []
    places: dict[str, list[int]] = {}
    for hit in hits:
        same = places.setdefault(fingerprint(hit.record.text), [])
        place = next((place for place in same if _are_copies(kept[place].record, hit.record)), None)
        if place is None:
            same.append(len(kept))
            kept.append(hit)
        elif _standing(hit.record) > _standing(kept[place].record):
            kept[place] = replace(hit, score=kept[place].score)
    return kept


def sources_first(query: str, hits: Sequence[Hit]) -> list[Hit]:
    """What somebody stated goes before the assistant's later messages that match by repeating it."""
    if all(hit.record.role != "assistant" for hit in hits):
        return list(hits)
    asked, ordered = set(terms(query)), list(hits[:_REORDERED])
    words = {hit.record.id: set(terms(hit.record.text)) for hit in ordered}
    for hit in sorted(ordered, key=lambda hit: hit.record.kind != "fact"):
        source, place = hit.record, next(place for place, each in enumerate(ordered) if each is hit)
        if source.is_summary or source.role == "assistant" or source.text.endswith(("?", "？")):
            continue
        own = words[source.id]
        for earlier, other in enumerate(ordered[:place]):
            its = words[other.record.id]
            if _follows(other.record, source) and _restates(its, own) and asked & its <= own:
                ordered.insert(earlier, replace(ordered.pop(place), score=other.score))
                break
    return [*ordered, *hits[_REORDERED:]]


def is_echo(message: Record, source: Record) -> bool:
    """Whether the assistant says `source` again, with few other words and no new name or number."""
    its, own = set(terms(message.text)), set(terms(source.text))
    particulars = set(terms(" ".join(_PARTICULAR.findall(message.text))))
    return (
        _follows(message, source)
        and _restates(its, own)
        and len(its - own) <= _NEW_TERMS * (2 if own <= its else 1)
        and particulars <= own
    )


def is_listing(record: Record) -> bool:
    """A summary by the rules only lists facts and messages, which are found by themselves."""
    return (record.type, record.made_by) == (SUMMARY, "rules")


def _follows(message: Record, source: Record) -> bool:
    return message.role == "assistant" and message.said_at >= source.said_at


def _restates(words: set[str], source: set[str]) -> bool:
    return len(words & source) >= max(2, len(source) / 2)


def _are_copies(one: Record, other: Record) -> bool:
    """The same words are two statements in two projects, or in the mouths of two people."""
    if (one.status == "superseded") != (other.status == "superseded") or one.url != other.url:
        return False
    if are_apart(one.project, other.project):
        return False
    return None in (one.sender, other.sender) or one.same_person(other)


def _standing(record: Record) -> tuple[bool, bool]:
    return record.kind == "fact", record.origin == "user"

"""A bookmark that several imports hold, and what each of them brought to it."""

from engram.base.ids import derive_id
from engram.domain.record import Record, Shares
from engram.text.terms import terms

LABEL = "Bookmark: "
_TITLE = "title"


def is_untitled(heading: str) -> bool:
    return heading.removeprefix(LABEL).lower().startswith(("http://", "https://"))


def shares_with(stored: Record, new: Record) -> Shares | None:
    """The `shares` of `stored` once `new` has been merged into it."""
    if not (stored.record and new.record) or (stored.shares is None and stored.record == new.record):
        return stored.shares
    shares = dict(stored.shares or {stored.record: (stored.said_at, _parts(stored))})
    at, parts = shares.get(new.record, (new.said_at, []))
    return shares | {new.record: (min(at, new.said_at), sorted({*parts, *_parts(new)}))}


def without_share(bookmark: Record, record: str) -> dict[str, object] | None:
    """Its fields without what only that import brought. None if no other import holds it."""
    others = {key: share for key, share in (bookmark.shares or {}).items() if key != record}
    if not others or not bookmark.shares or record not in bookmark.shares:
        return None
    gone = set(bookmark.shares[record][1]).difference(*(parts for _, parts in others.values()))
    heading, *notes = bookmark.text.split("\n")
    if _TITLE in gone and heading.startswith(LABEL):
        heading = f"{LABEL}{bookmark.url}"
    text = "\n".join([heading, *(note for note in notes if _digest("note", note) not in gone)])
    tags = [tag for tag in bookmark.tags if _digest("tag", tag) not in gone]
    lost = set(terms(" ".join([bookmark.text, *bookmark.tags]))) - set(terms(" ".join([text, *tags])))
    return {
        "text": text,
        "tags": tags,
        "entities": [
            e for e in bookmark.entities if lost.isdisjoint(terms(e)) and _digest("tag", e) not in gone
        ],
        "said_at": min(at for at, _ in others.values()),
        "record": bookmark.record if bookmark.record in others else next(iter(others)),
        "shares": others if len(others) > 1 else None,
    }


def _parts(bookmark: Record) -> list[str]:
    heading, *notes = bookmark.text.split("\n")
    parts = [_digest("note", note) for note in notes] + [_digest("tag", tag) for tag in bookmark.tags]
    return sorted({*parts, *([] if is_untitled(heading) else [_TITLE])})


def _digest(kind: str, text: str) -> str:
    """Enough to tell one bookmark's parts apart."""
    return derive_id(kind, text)[:6]

"""`ingest-bookmarks`. A bookmark is stored first, so that it never waits for the web or for a model.

Reading its page is follow-on work, and so is asking a model about that page.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import Field

from engram.base import clock, limits
from engram.base.batching import batched
from engram.base.ids import derive_id
from engram.domain.bookmark import LABEL, is_untitled, shares_with
from engram.domain.outcome import Edit, NewWork, Outcome
from engram.domain.payloads import Payload
from engram.domain.record import Fact, Record
from engram.domain.text_fields import Holds, Label, UserText
from engram.hooks.external import Destination
from engram.inference.models import Models
from engram.model.events import BookmarkItem
from engram.runtime.engine import Engine
from engram.runtime.tombstones import Tombstones
from engram.sources.bookmarks import Bookmark, merged
from engram.sources.estimate import MODEL_PAGE_CHARS
from engram.sources.fetch import Fetcher, Miss, Page
from engram.sources.fetch_addresses import any_addresses, public_addresses
from engram.sources.fetch_insights import INSIGHTS, key_sentences
from engram.storage.ledger.ledger import Ledger
from engram.text.chunks import chunk, clip
from engram.text.redact import REDACTED, redact
from engram.understanding.prompts.claims import Claim
from engram.understanding.prompts.insights import insights

_PAGE_CHARS = 100_000
_BOOKMARKS_PER_JOB = 500
_MOST_LIVE_BOOKMARKS = 20
"""Up to this many are live work, which does not wait behind a large import."""
_PAGES_PER_JOB = 20
_NOTE_CHARS = 1_500
_TITLE_CHARS = 400
_Item = TypeVar("_Item", Bookmark, BookmarkItem)


class PageText(Payload):
    bookmark: Label
    title: UserText
    text: UserText


class BookmarkJob(Payload):
    """Holds one of `items`, `pages` and `page`."""

    to: Destination
    items: Annotated[list[Bookmark], Holds.TEXT] = Field(default_factory=list)
    fetch: bool = False
    pages: list[Label] = Field(default_factory=list)
    """Ids of stored bookmarks whose pages are to be read."""
    page: PageText | None = None
    """A page that was read, for a model."""


@dataclass
class Progress:
    job: BookmarkJob
    outcome: Outcome = field(default_factory=Outcome)
    unread: list[Record] = field(default_factory=list)
    pages: list[Page | Miss] = field(default_factory=list)
    """One for each of `unread`."""


def bookmark_work(items: Sequence[Bookmark], to: Destination, *, fetch: bool) -> list[NewWork]:
    """Jobs that store these redacted bookmarks. A model is asked only about pages that are fetched."""
    items = merged(items)
    bulk = len(items) > _MOST_LIVE_BOOKMARKS
    jobs = (BookmarkJob(to=to, items=part, fetch=fetch) for part in batched(items, _BOOKMARKS_PER_JOB))
    return [_work(job, len(job.items), bulk=bulk) for job in jobs]


def from_event(item: BookmarkItem) -> Bookmark:
    title = " ".join((item.title or "").split())
    return Bookmark(url=item.url, title=title, text=(item.text or "").strip(), tags=item.tags, at=item.at)


def redacted(item: _Item) -> _Item:
    changes: dict[str, object] = {}
    for name, value in item:
        if isinstance(value, str):
            changes[name] = redact(value)
        elif isinstance(value, list):
            changes[name] = list(map(redact, value))
    return item.model_copy(update=changes)


def _work(job: BookmarkJob, weight: int, *, bulk: bool = True) -> NewWork:
    return job.to.work("ingest-bookmarks", job, weight, bulk=bulk)


def look_up(engine: Engine, job: BookmarkJob, planned: dict[str, Record]) -> Progress:
    """Decides what is new. `planned` has the bookmarks of this run's earlier jobs, not stored yet."""
    if not job.items:
        stored = engine.memories.get([job.page.bookmark] if job.page else job.pages)
        return Progress(job, unread=[fact for fact in stored.values() if _is_unread(engine.ledger, fact)])
    items = list(zip(job.items, _ids_of(engine, job.to, job.items), strict=True))
    facts = [fact for item, key in items for fact in _facts(job.to, item, key)]
    known = engine.memories.get(fact.id for fact in facts)
    outcome = Outcome()
    for fact in facts:
        old = planned.get(fact.id) or known.get(fact.id)
        if old is None:
            outcome.add.append(fact)
        elif changes := _new_fields(old, fact):
            outcome.edit.append(Edit.model_validate({"id": old.id, **changes}))
        planned[fact.id] = fact if old is None else old.model_copy(update=changes)
    if job.fetch:
        heads = (planned[key] for item, key in items if _has_page(item))
        outcome.follow_on = _fetch_work(job.to, [fact for fact in heads if _is_unread(engine.ledger, fact)])
    if not (outcome.add or outcome.edit or outcome.follow_on):
        outcome.skipped = "nothing_new"
    return Progress(job, outcome)


def _ids_of(engine: Engine, to: Destination, bookmarks: Sequence[Bookmark]) -> list[str]:
    """A bookmark that was stored or forgotten under a former key keeps that id."""
    choices = [
        [to.id_of(engine, "bookmark", key) for key in dict.fromkeys([*each.former_keys, each.key])]
        for each in bookmarks
    ]
    stored = engine.memories.get(key for ids in choices for key in ids)
    tombstones = Tombstones(engine)
    return [
        next((key for key in ids if key in stored or tombstones.has_id(to.scope, key)), None)
        or to.id_of(engine, "bookmark", each.key)
        for each, ids in zip(bookmarks, choices, strict=True)
    ]


def _facts(to: Destination, bookmark: Bookmark, key: str) -> list[Fact]:
    """The bookmark itself, and the rest of a note that is too long for one fact."""
    heading = _heading(bookmark)
    facts = []
    for index, note in enumerate(chunk(bookmark.text, _NOTE_CHARS) or [""]):
        fact_id = derive_id(key, note) if index else key
        text = f"{heading}\n{note}".strip()
        topics = bookmark.topics[: limits.TAGS]
        facts.append(to.fact(fact_id, "bookmark", text, url=bookmark.url, at=bookmark.at, topics=topics))
        facts[-1].evidence = [key] if index else []
    return facts


def _heading(bookmark: Bookmark) -> str:
    by = f"post by @{bookmark.author}" if bookmark.author else ""
    name = f"{bookmark.title} ({by})" if bookmark.title and by else bookmark.title or by or bookmark.url
    return LABEL + clip(name, _TITLE_CHARS)


def _new_fields(old: Record, new: Record) -> dict[str, object]:
    """The fields that `new` adds to the stored bookmark. None is removed, so repeated imports converge."""
    old_heading, *old_notes = old.text.split("\n")
    new_heading, *new_notes = new.text.split("\n")
    takes_title = is_untitled(old_heading) and not is_untitled(new_heading)
    notes = old_notes + [note for note in new_notes if note.strip() and note not in old_notes]
    text = "\n".join([new_heading if takes_title else old_heading, *notes])
    tags = list(dict.fromkeys(old.tags + new.tags))[: limits.TAGS]
    changes: dict[str, object] = {}
    if text != old.text and len(text) <= limits.FACT_CHARS:
        changes["text"] = text
    if tags != old.tags:
        changes |= {"tags": tags, "entities": list(dict.fromkeys(old.entities + tags))}
    if new.said_at < old.said_at:
        changes["said_at"] = new.said_at
    if (shares := shares_with(old, new)) != old.shares:
        changes["shares"] = shares
    return changes


def _has_page(bookmark: Bookmark) -> bool:
    """Whether it can be fetched: posts on X need a login, and a redacted address is broken."""
    return bookmark.post_id is None and REDACTED not in bookmark.url


def _read_mark(fact: Record) -> tuple[str, str]:
    # A bookmark that was forgotten and imported again has a new `received_at`, and is read again.
    return f"page:{fact.id}", str(int(fact.received_at.timestamp() * 1000))


def _is_unread(ledger: Ledger, fact: Record) -> bool:
    key, value = _read_mark(fact)
    return ledger.marks.get(key) != value


def _fetch_work(to: Destination, facts: Sequence[Record]) -> list[NewWork]:
    """Jobs that fetch the pages. A host's pages are spread out, since only hosts are read in parallel."""
    ids = [fact.id for fact in sorted(facts, key=lambda fact: urlsplit(fact.url or "").netloc)]
    jobs = -(-len(ids) // _PAGES_PER_JOB)
    return [_work(BookmarkJob(to=to, pages=ids[first::jobs]), _PAGES_PER_JOB * 10) for first in range(jobs)]


def fetch_pages(models: Models, progress: Progress, fetched: set[str]) -> Progress:
    """`fetched` has the bookmarks that this run's earlier jobs have read."""
    if progress.job.pages:
        progress.unread = [fact for fact in progress.unread if fact.id not in fetched]
        fetcher = Fetcher(any_addresses if models.settings.ingest.allow_private else public_addresses)
        progress.pages = fetcher.read([fact.url or "" for fact in progress.unread]) if progress.unread else []
        fetched.update(fact.id for fact in progress.unread)
    return progress


def find_insights(models: Models, progress: Progress) -> Outcome:
    job, outcome = progress.job, progress.outcome
    if job.items:
        return outcome
    model = models.language_model("ingest-bookmarks", job.to.agent, bulk=True) if job.to.use_model else None
    if job.page and progress.unread:
        title, text = job.page.title, job.page.text
        claims = insights(model, title, text) if model else _as_claims(key_sentences(title, "", text))
        _keep(outcome, progress.unread[0], title, claims, f"insights/1 {model.name}" if model else "rules")
    for fact, page in zip(progress.unread, progress.pages, strict=False):
        if isinstance(page, Miss):
            outcome.marks.update([_read_mark(fact)] if page.is_final else [])
            continue
        title, summary, text = (
            redact(part)[:_PAGE_CHARS] for part in (page.title, page.description, page.text)
        )
        if model and (whole := f"{summary}\n{text}".strip()):
            shown = PageText(bookmark=fact.id, title=title[:_TITLE_CHARS], text=whole[:MODEL_PAGE_CHARS])
            outcome.follow_on.append(_work(BookmarkJob(to=job.to, page=shown), 100))
        else:
            _keep(outcome, fact, title, _as_claims(key_sentences(title, summary, text)), "rules")
    if all(isinstance(page, Miss) for page in progress.pages) and not (job.page and progress.unread):
        outcome.skipped = next(
            (page.value for page in progress.pages if isinstance(page, Miss)), "nothing_new"
        )
    return outcome


def _as_claims(sentences: Iterable[str]) -> list[Claim]:
    return [Claim(quote=sentence, text=sentence) for sentence in sentences]


def _keep(outcome: Outcome, bookmark: Record, page_title: str, claims: Sequence[Claim], made_by: str) -> None:
    heading, newline, notes = bookmark.text.partition("\n")
    if is_untitled(heading) and page_title:
        heading = LABEL + clip(" ".join(page_title.split()), _TITLE_CHARS)
        outcome.edit.append(Edit(id=bookmark.id, text=heading + newline + notes))
    source = "" if is_untitled(heading) else f" (From: {clip(heading.removeprefix(LABEL), 120)})"
    for claim in [claim for claim in claims if claim.text not in bookmark.text][:INSIGHTS]:
        own = {
            "id": derive_id(bookmark.id, "insight", claim.text),
            "text": claim.text + source,
            "quote": claim.quote,
            "made_by": made_by,
            "evidence": [bookmark.id],
            "entities": list(dict.fromkeys(bookmark.entities + claim.entities)),
            "received_at": clock.now(),
        }
        outcome.add.append(bookmark.model_copy(update=own, deep=True))
    outcome.marks.update([_read_mark(bookmark)])

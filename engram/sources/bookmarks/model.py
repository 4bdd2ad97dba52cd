"""The common form of bookmarks, and the merging of duplicates."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from engram.model.fields import Encodable
from engram.sources.bookmarks.addresses import canonical, with_and_without_slash

_POST_URL = re.compile(
    r"https?://(?:www\.|mobile\.|m\.)?(?:twitter|x|fxtwitter|vxtwitter|fixupx)\.com/"
    r"(?:#!/)?(?:i/web|\w+)/status(?:es)?/(\d{1,20})(?![\w.])",
    re.I,
)
# Since November 2010 an X id has held the milliseconds since then, above 22 bits of other things.
_POST_EPOCH_MS = 1_288_834_974_657
_FIRST_TIMED_POST = 10**14

Words = Annotated[str, Encodable]


class Bookmark(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: Words
    """Exactly as it was saved."""
    title: Words = ""
    text: Words = ""
    """The description, notes and highlights, or the text of a post."""
    author: Words = ""
    """The handle of a post's author."""
    tags: list[Words] = Field(default_factory=list)
    folders: list[Words] = Field(default_factory=list)
    """Outermost first."""
    at: datetime | None = None

    @property
    def post_id(self) -> str | None:
        return post_id_in(self.url)

    @property
    def key(self) -> str:
        """Equal for two bookmarks of the same page. An X post has many addresses."""
        return f"x:{self.post_id}" if self.post_id else canonical(self.url)

    @property
    def former_keys(self) -> list[str]:
        """Keys that it may be stored under by release 0.1.0, which used the address as it was written."""
        return [] if self.post_id else [self.url, *with_and_without_slash(self.url)]

    @property
    def topics(self) -> list[str]:
        return list(dict.fromkeys(self.folders + self.tags))


@dataclass(frozen=True)
class BookmarkFile:
    format: str
    items: list[Bookmark]
    problems: list[str]
    """What was left out or kept without its date, each with its place in the file."""


def post_id_in(url: str) -> str | None:
    match = _POST_URL.match(url)
    return match[1] if match else None


def time_of_post(post_id: str | None) -> datetime | None:
    if post_id is None or int(post_id) < _FIRST_TIMED_POST:
        return None
    return datetime.fromtimestamp(((int(post_id) >> 22) + _POST_EPOCH_MS) // 1000, UTC)


def merged(bookmarks: Iterable[Bookmark]) -> list[Bookmark]:
    """Merges duplicates, keeping the earliest date and all their topics and notes."""
    repeats: dict[str, list[Bookmark]] = {}
    for bookmark in bookmarks:
        repeats.setdefault(bookmark.key, []).append(bookmark)
    return [same[0] if len(same) == 1 else _as_one(same) for same in repeats.values()]


def _as_one(same: list[Bookmark]) -> Bookmark:
    first = same[0]
    topics = dict.fromkeys(first.tags + [topic for other in same[1:] for topic in other.topics])
    texts = list(dict.fromkeys(each.text for each in same if each.text))
    return Bookmark(
        url=first.url,
        title=next((each.title for each in same if each.title), ""),
        text=max(texts, key=len, default="") if first.post_id else "\n".join(texts),
        author=next((each.author for each in same if each.author), ""),
        tags=[topic for topic in topics if topic in first.tags or topic not in first.folders],
        folders=first.folders,
        at=min((each.at for each in same if each.at), default=None),
    )

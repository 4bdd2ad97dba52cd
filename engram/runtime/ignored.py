"""The topics that are left out of memory: those of `learning.ignore`, and those that a user asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from engram.domain.record import Record
from engram.domain.scope import Scope
from engram.domain.vectors import Encode
from engram.runtime.engine import Engine
from engram.runtime.following import Follower
from engram.runtime.tombstones.wording import cut
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.text.sentences import Span, split_sentences
from engram.understanding.ignoring import MAY_ASK, Request, requests_in
from engram.understanding.topics import Topic

_USERS_OWN = where.all_of(where.CURRENT, where.equals(origin="user"))


class Ban(NamedTuple):
    topic: Topic
    member: str | None = None
    """In a group, whoever asked. What the other members say is theirs."""


@dataclass(frozen=True)
class Ignored:
    bans: list[Ban]
    requests: list[Record]
    """The facts that asked for a ban or lifted one."""
    encode: Encode | None

    def places(self, text: str, sender: str | None = None) -> Iterator[Span]:
        """Its sentences that are on an ignored topic."""
        topics = [ban.topic for ban in self.bans if sender is None or ban.member in (None, sender)]
        for sentence in split_sentences(text) if topics else ():
            if any(topic.covers(sentence.of(text), self.encode) for topic in topics):
                yield sentence

    def covers(self, text: str, sender: str | None = None) -> bool:
        return any(self.places(text, sender))

    def rest_of(self, record: Record) -> str:
        return cut(record.text, lambda text: self.places(text, record.sender))


class _Requests(Follower):
    def __init__(self) -> None:
        super().__init__()
        self.facts: dict[str, Record] = {}

    def _drop(self, ids: set[str] | None) -> None:
        self.facts = {key: fact for key, fact in self.facts.items() if ids is not None and key not in ids}

    def _read(self, memories: Memories, facts: where.Where) -> None:
        found = memories.select(where.all_of(facts, where.matches("text", MAY_ASK)))
        self.facts |= {fact.id: fact for fact in found if requests_of(fact)}


def requests_of(record: Record) -> list[Request]:
    return requests_in(record.text, in_project=bool(record.project)) if record.origin == "user" else []


def ignored_in(engine: Engine, scopes: Iterable[str], unstored: Iterable[Record] = ()) -> Ignored:
    """The ignored topics of these scopes, from the settings and from requests stored as ordinary facts."""
    requests = list(unstored)
    for scope in (scope for scope in scopes if not Scope(scope).is_task):
        with _Requests.of(engine, where.all_of(where.equals(scope=scope), _USERS_OWN)) as stored:
            requests += stored.facts.values()
    asked: dict[tuple[frozenset[str], str | None], Ban | None] = {}
    for fact in sorted(requests, key=lambda fact: (fact.said_at, fact.received_at)):
        member = fact.sender if fact.scope.is_group else None
        for request in requests_of(fact):
            for topic in map(Topic, request.topics):
                asked[topic.terms, member] = None if request.is_lifted else Ban(topic, member)
    bans = [*(Ban(Topic(name)) for name in engine.settings.learning.ignore), *filter(None, asked.values())]
    return Ignored(bans, requests, engine.models.embedder.english_if_quick() if bans else None)

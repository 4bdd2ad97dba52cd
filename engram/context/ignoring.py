"""Keeping ignored topics out of both blocks, and having the agent offer to forget what is stored of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from engram.base import clock
from engram.context.query import ContextQuery
from engram.context.render import Item, Section, words_of
from engram.domain.record import Episode, Record
from engram.domain.scope import Scope
from engram.runtime.ignored import Ban, Ignored, ignored_in, requests_of
from engram.runtime.search import find
from engram.runtime.tombstones import hasher_of
from engram.storage.lance import where
from engram.storage.ledger.ledger import Ledger
from engram.understanding.topics import figures_in

_LOOKED_UP = 40
_TIMES_OFFERED = 2
_MARK = "offered-to-forget:"
_OUR_WORDS = re.compile(r"^[->] +|(?:User|Assistant): | \([^()]*\d{4}-\d\d-\d\d[^()]*\)")


class Offer(NamedTuple):
    item: Item
    mark: str
    value: str

    def record(self, ledger: Ledger) -> None:
        ledger.marks.set(self.mark, self.value)


class _Stored(dict[tuple[object, ...], tuple[int, list[Record]]]):
    """What was found on each topic, with the change feed's position at the time."""


class Screen:
    """Filters one block. It also honours a request in the current message, which is not stored yet."""

    def __init__(self, query: ContextQuery) -> None:
        self._query, self._engine, caller = query, query.engine, query.caller
        self._found = self._engine.cache.of(_Stored)
        message = Episode(
            id="",
            text=query.message,
            scope=Scope(caller.scope),
            agent=caller.agent,
            project=caller.project,
            sender=caller.user,
            origin="agent" if caller.session.is_child else "user",
            said_at=clock.now(),
            source_kind="conversation",
        )
        self._ignored = ignored_in(
            self._engine, caller.viewer.scopes, [message] if requests_of(message) else []
        )

    @property
    def state(self) -> object:
        """Equal for two screens that hide the same."""
        return [(ban.topic.terms, ban.member) for ban in self._ignored.bans], bool(self._ignored.encode)

    def sections(self, sections: Iterable[Section]) -> Iterator[Section]:
        for section in sections:
            yield replace(section, items=[i for i in section.items if not self.hides(i.line, i.ids)])

    def hides(self, line: str, ids: Sequence[str]) -> bool:
        ignored = self._ignored
        if any(request.id in ids for request in ignored.requests):
            return True
        if not ignored.bans:
            return False
        text = _OUR_WORDS.sub("", line).replace(" → ", "\n")
        if not (ignored.covers(text) or self._figures & figures_in(text)):
            return False
        if not any(ban.member for ban in ignored.bans):
            return True
        senders = {record.sender for record in self._engine.memories.get(ids).values()} - {None}
        return not senders or any(ignored.covers(text, sender) for sender in senders)

    def offers(self) -> Iterator[Offer]:
        """Offers to forget what is stored on an ignored topic: ids only, once a period and twice in all."""
        query, marks = self._query, self._engine.ledger.marks
        for ban in () if query.caller.session.is_child else self._ignored.bans:
            if ban.member not in (None, query.caller.user):
                continue
            words = (query.caller.scope, ban.member or "", *sorted(ban.topic.terms))
            mark = _MARK + hasher_of(self._engine.ledger).phrase(words)
            periods = (marks.get(mark) or "").split()
            if (
                len(periods) < _TIMES_OFFERED
                and query.period.id not in periods
                and (found := self._surely_on(ban))
            ):
                line = (
                    f"- The user wants nothing remembered on this topic: {words_of(ban.topic.name)}. It is no"
                    " longer learned or shown to you, but earlier memories of it are stored. Offer to forget"
                    f" them, and on a yes call memory_forget with ids {', '.join(r.id for r in found)}."
                )
                yield Offer(Item(line), mark, " ".join([*periods, query.period.id]))

    def _surely_on(self, ban: Ban) -> list[Record]:
        """Closeness in meaning is enough to hide a line, but not to have it erased unseen."""
        return [r for r in self._stored(ban) if r.role == "assistant" or ban.topic.covers(r.text, None)]

    @cached_property
    def _figures(self) -> set[str]:
        return _figures_of([r for ban in self._ignored.bans for r in self._stored(ban)], self._ignored)

    def _echoes(self, figures: set[str]) -> list[Record]:
        spellings = [word for figure in figures for word in (figure, figure[:-3], f"{figure[:-3]}k")]
        answers = where.all_of(self._query.caller.viewer.visible(), where.equals(role="assistant"))
        rows = self._engine.memories.matching(spellings, answers, _LOOKED_UP)
        return [each for each in map(rows.record, range(len(rows))) if figures & figures_in(each.text)]

    def _stored(self, ban: Ban) -> list[Record]:
        """The facts on a topic, the user's other messages on it, and the answers that repeat its figures."""
        caller = self._query.caller
        own = where.all_of(
            caller.viewer.visible(),
            where.any_of(where.FACTS, where.equals(origin="user")),
            where.negate(where.any_of(where.SUMMARIES, where.equals(origin="external"))),
            where.equals(sender=ban.member) if ban.member else None,
        )
        key, position = (own, ban.topic.name), self._engine.ledger.changes.position()
        if self._found.get(key, (None,))[0] != position:
            alone = Ignored([ban], [], self._ignored.encode)
            hits = (hit.record for hit in find(self._engine, ban.topic.name, own, _LOOKED_UP))
            found = [record for record in hits if alone.covers(record.text)]
            found = [record for record in found if record.kind == "episode" or not requests_of(record)]
            found += self._echoes(_figures_of(found, alone))
            sources = {source for record in found for source in record.evidence}
            self._found[key] = position, [record for record in found if record.id not in sources]
        return self._found[key][1]


def _figures_of(records: Sequence[Record], ignored: Ignored) -> set[str]:
    """The numbers that the user gave on an ignored topic, which the assistant may repeat out of context."""
    said = (at.of(r.text) for r in records if r.origin == "user" for at in ignored.places(r.text))
    return {figure for sentence in said for figure in figures_in(sentence)}

"""Keeping ignored topics out of what conversations teach, and noting each request for that."""

from collections.abc import Iterator, Sequence

from engram.base.ids import derive_id
from engram.domain.importance import first_importance
from engram.domain.outcome import Edit, Outcome
from engram.domain.record import Fact, Record, fingerprint
from engram.runtime.engine import Engine
from engram.runtime.ignored import Ignored, ignored_in, requests_of
from engram.runtime.tombstones.wording import cut
from engram.text.sentences import split_sentences
from engram.understanding.topics import figures_in

_OF_ITS_MESSAGE = {
    *("scope", "agent", "sender", "speaker", "origin", "said_at", "received_at"),
    *("source_kind", "session", "message", "record", "imported"),
}


def leave_out_ignored(engine: Engine, outcomes: Sequence[Outcome]) -> None:
    """Cuts ignored topics from what conversations add, in place, and stores new requests to ignore."""
    asked: list[Record] = []
    by_scope: dict[str, Ignored] = {}
    for outcome in outcomes:
        requests = [fact for record in outcome.add for fact in _requests(engine, record)]
        if requests:
            asked += requests
            by_scope.clear()
        said = [record for record in outcome.add if record.source_kind == "conversation"]
        for scope in dict.fromkeys(engine.scope(record.scope) for record in [*said, *requests]):
            if scope not in by_scope:
                by_scope[scope] = ignored_in(engine, [scope], (f for f in asked if f.scope == scope))
            ignored = by_scope[scope]
            outcome.edit += _renewals(ignored, [fact for fact in requests if fact.scope == scope])
            if ignored.bans:
                _screen(outcome, [record for record in said if engine.scope(record.scope) == scope], ignored)
        stored_anyway = {record.id for record in outcome.add}
        outcome.add += [fact for fact in requests if fact.id not in stored_anyway]


def _requests(engine: Engine, record: Record) -> Iterator[Record]:
    """The record's requests to ignore a topic, each as a fact of its own with no project."""
    if record.kind == "fact":
        yield from [record] if record.source_kind == "api" and requests_of(record) else []
        return
    for request in requests_of(record):
        yield Fact(
            **record.model_dump(include=_OF_ITS_MESSAGE) | {"scope": engine.scope(record.scope)},
            id=derive_id("fact", record.id, fingerprint(request.words)),
            text=request.words,
            type="preference",
            priority="high",
            importance=first_importance("preference", "high"),
            made_by="rules",
            evidence=[derive_id("request", record.id)],  # No message's id, so relearning leaves it alone.
        )


def _renewals(ignored: Ignored, requests: Sequence[Record]) -> Iterator[Edit]:
    """Gives a repeated request the new date, since the latest request on a topic decides."""
    for new in requests:
        for old in ignored.requests:
            if (
                old.said_at < new.said_at
                and old.same_person(new)
                and fingerprint(old.text) == fingerprint(new.text)
            ):
                yield Edit(id=old.id, said_at=new.said_at)


def _screen(outcome: Outcome, said: Sequence[Record], ignored: Ignored) -> None:
    left = {record.id: ignored.rest_of(record) for record in said}
    asked: Record | None = None
    for record in said:
        if record.role == "user":
            asked = record
        elif record.role == "assistant" and asked and asked.thread == record.thread:
            left[record.id] = _reply(left[record.id], asked.text, left[asked.id])
        elif not record.is_summary and left[record.id] != record.text:
            left[record.id] = ""  # A fact stands or falls as a whole.
    shortened = [record for record in said if left[record.id] != record.text]
    beside = {(r.thread, r.seq + step) for r in shortened if r.seq for step in (-1, 0, 1)}
    for record in said:
        record.context = "" if (record.thread, record.seq) in beside else record.context
    for record in shortened:
        record.text = left[record.id]
        outcome.vectors.pop(record.id, None)
    for edit in outcome.edit if beside else ():
        edit.context = None  # It would be a copy of the message as it was.
    outcome.add = [record for record in outcome.add if record.text]


def _reply(text: str, question: str, left_of_question: str) -> str:
    """What to keep of a reply: nothing if its question was cut whole, and none of the figures cut from it."""
    if not left_of_question:
        return ""
    figures = figures_in(question) - figures_in(left_of_question)
    return cut(text, lambda rest: (s for s in split_sentences(rest) if figures & figures_in(s.of(rest))))

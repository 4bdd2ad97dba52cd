"""Forgetting. When it returns, the text is in no file that Engram wrote."""

from collections import Counter
from collections.abc import Iterator

from engram.base import clock
from engram.base.home import Home
from engram.context.copies import save_copies
from engram.forgetting.eraser import is_statement
from engram.forgetting.journal import finish_forgetting, write_journal
from engram.forgetting.pending import pending_work, scrub_spool, scrub_work
from engram.forgetting.plan import Plan, make_plan
from engram.forgetting.preview import Loss, Preview
from engram.forgetting.related import related_to
from engram.forgetting.requesting_turn import expect_requesting_turn
from engram.model import Forgotten, Memory
from engram.model.requests import ForgetRequest
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.runtime.tombstones import (
    ANYBODY,
    Tombstone,
    hasher_of,
    save_tombstones,
    text_tombstone,
    tombstones_of,
)
from engram.runtime.tombstones.digests import Hasher
from engram.runtime.tombstones.wording import sentences
from engram.storage.damage import copies_with_text
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.marks import FILE_MARK
from engram.text.chunks import clip

_NOTE = "The host keeps transcripts of its own, which Engram cannot reach. Nor can it reach earlier exports."
_COPIES_NOTE = "The damaged files that were set aside go too, because they cannot be searched."
_LOSSES_SHOWN = 200
_SHOWN_CHARS = 300


def forget(engine: Engine, caller: Caller, request: ForgetRequest, *, own_only: bool = False) -> Forgotten:
    """`own_only`: an id of what somebody else said is treated as unknown. It is for a group's members."""
    with engine.writing:
        finish_forgetting(engine)
        save_copies(engine)  # They would go with the cache.
        plan = make_plan(engine, caller, request, own_only=own_only)
        note = _note(engine.home)
        related = related_to(engine.memories, caller, plan, request.ids or (), own_only)
        if not request.record:
            scrub_spool(engine, plan.boundary, plan.eraser, whole_scope=request.all)
        with engine.ledger.transaction():
            _clear_ledger(engine.ledger, plan, request)
            if not request.record:
                stones = _tombstones(hasher_of(engine.ledger), plan)
                save_tombstones(engine.ledger, plan.boundary.home, stones, clock.timestamp())
                expect_requesting_turn(engine, caller)
            _count(engine.ledger, plan)
            write_journal(engine, plan)
            engine.drop_cache()
        finish_forgetting(engine)
    return _answer(plan, note, related)


def preview(engine: Engine, caller: Caller, request: ForgetRequest) -> Preview:
    """What `forget` would do now."""
    plan = make_plan(engine, caller, request)
    note = _note(engine.home)
    kept = {before.id: after.text for before, after in plan.shortened()}
    losses = [
        Loss(
            id=record.id,
            kind=record.kind,
            text=clip(record.text, _SHOWN_CHARS),
            kept=clip(kept.get(record.id, ""), _SHOWN_CHARS),
            cut=clip(_cut_from(record.text, kept[record.id]), _SHOWN_CHARS) if record.id in kept else "",
        )
        for record in sorted(plan.losses(), key=lambda record: record.kind != "fact")[:_LOSSES_SHOWN]
    ]
    related = related_to(engine.memories, caller, plan, request.ids or (), own_only=False)
    return Preview(**_answer(plan, note, related).model_dump(), scope=plan.boundary.home, losses=losses)


def _cut_from(before: str, after: str) -> str:
    return " ".join(sentence for sentence in sentences(before) if sentence not in after)


def _note(home: Home) -> str:
    return f"{_NOTE} {_COPIES_NOTE}" if copies_with_text(home) else _NOTE


def _answer(plan: Plan, note: str, related: list[Memory]) -> Forgotten:
    kinds = Counter(record.kind for record in plan.losses())
    return Forgotten(
        facts=kinds["fact"],
        episodes=kinds["episode"],
        files=sorted(plan.files.paths),
        note=note,
        related=related,
    )


def _clear_ledger(ledger: Ledger, plan: Plan, request: ForgetRequest) -> None:
    for work in pending_work(ledger, plan.boundary):
        if request.all or (request.record and work.is_from(request.record)):
            ledger.work.delete(work.id)
        else:
            scrub_work(ledger, work, plan.eraser)
    if request.record:
        ledger.marks.delete(FILE_MARK + request.record)


def _tombstones(hasher: Hasher, plan: Plan) -> Iterator[Tombstone]:
    eraser = plan.eraser
    phrases = {phrase: {ANYBODY} for phrase in eraser.literal_phrases if phrase} | eraser.phrases
    for phrase, senders in phrases.items():
        yield from (Tombstone("phrase", hasher.phrase(phrase), sender, len(phrase)) for sender in senders)
    for record in plan.losses():
        yield from tombstones_of(hasher, record)
        if record.quote and is_statement(record):
            yield text_tombstone(hasher, record.quote, record.sender or ANYBODY)
    yield from (text_tombstone(hasher, line, ANYBODY) for line in plan.files.lines)


def _count(ledger: Ledger, plan: Plan) -> None:
    facts = Counter((r.type, r.source_kind) for r in plan.removed.values() if r.kind == "fact")
    for (fact_type, source), count in facts.items():
        ledger.activity.add("fact_changes", op="forgotten", type=fact_type, source=source, facts=count)

"""The rules of a fact's life. `pipeline.staging` loads the records and applies these to them.

                 ┌── repeated: counted, and more important
                 ▼
    stored ──▶ active ◀───── resolved in its favour, or its rival went ─────┐
                 │  └─────── contradicted ──────────────────────────▶ conflicting
                 │ corrected, moved or ended, or its slot has a newer value │ resolved against it
                 ▼                                                          │
             superseded ◀───────────────────────────────────────────────────┘

A current fact is `expired` once its `expires_on` has passed. Its `importance` fades, a superseded or expired
one stays as history, and only forgetting deletes one.
Whether two different wordings agree or contradict is a question of language, which `understanding` answers.
"""

from collections.abc import Iterable, Sequence, Set
from datetime import date, tzinfo

from engram.domain.importance import strengthened
from engram.domain.outcome import Edit
from engram.domain.project import holds_in
from engram.domain.record import ENDING, UPDATE, WITHDRAWN, Fact, Record
from engram.domain.slots import covers
from engram.model.fields import FactStatus
from engram.text.grounding import invents, share_found
from engram.text.terms import terms

SPOKEN = ("conversation", "api")
"""The sources whose facts merge. A file's line follows its file instead."""
_EVIDENCE_KEPT = 500


# Repeating


def repeats(fact: Fact, stored: Fact) -> bool:
    """Whether `fact`, which has the wording of `stored`, is that fact said again."""
    echo = (fact.origin, stored.origin) == ("agent", "user")
    return (
        fact.is_current
        and stored.is_current
        and not fact.is_summary
        and stored.id not in fact.supersedes
        and fact.source_kind in SPOKEN
        and stored.source_kind in SPOKEN
        and (echo or (stored.origin == fact.origin and stored.same_person(fact)))
        and (stored.type == "correction" or fact.type != "correction")
        and holds_in(stored.project, fact.project)
        and (stored.happened_on, stored.record) == (fact.happened_on, fact.record)
        and fact.expires_on in (None, stored.expires_on)
    )


def strengthen(fact: Record, repeat: Record) -> bool:
    """Count `repeat` towards `fact`. False if it brings no new evidence, as in a replay."""
    fresh = [key for key in repeat.evidence if key not in fact.evidence]
    if not fresh:
        return False
    fact.evidence = [*fact.evidence, *fresh][-_EVIDENCE_KEPT:]
    fact.tags = list(dict.fromkeys(fact.tags + repeat.tags))
    fact.supersedes = [key for key in dict.fromkeys(fact.supersedes + repeat.supersedes) if key != fact.id]
    fact.pinned |= repeat.pinned
    if repeat.origin != "agent":  # An agent may only be repeating its prompt.
        fact.count += repeat.count
        fact.importance = strengthened(fact.importance)
    fact.in_log = fact.in_log or (repeat.in_log and repeat.agent == fact.agent)
    return True


# Superseding


def slot_loser(fact: Fact, rival: Fact, latest: Fact) -> Fact | None:
    """Which of two facts with slots the other replaces, if any. `latest` is `fact`, or its latest repeat."""
    same_message = not set(rival.evidence).isdisjoint(latest.evidence) and not fact.is_summary
    if rival is fact or same_message or not (rival.is_current and rival.same_person(fact)):
        return None
    if rival.said_at <= latest.said_at:
        return rival if covers(latest.slot, rival.slot) else None
    return fact if fact is latest and covers(rival.slot, fact.slot) else None


def can_correct(correction: Fact, fact: Fact) -> bool:
    """Whether `correction`, if it denies `fact`, supersedes it. Facts may be extracted out of order."""
    if correction is fact or WITHDRAWN in correction.tags or fact.origin == "external":
        return False
    if fact.is_summary:
        return correction.is_current
    return fact.said_at <= correction.said_at and not set(fact.evidence) <= set(correction.evidence)


def is_change(fact: Record) -> bool:
    """Whether it says that the facts in its `supersedes` have changed or are over."""
    return UPDATE in fact.tags or ENDING in fact.tags


def may_replace(change: Record, fact: Record) -> bool:
    """Only a user's own later words end or update a fact, and not one that somebody else stated."""
    return (
        change.origin == "user"
        and fact.kind == "fact"
        and fact.scope == change.scope
        and fact.status != "superseded"
        and fact.origin != "external"
        and not fact.is_summary
        and (fact.sender is None or fact.same_person(change))
        and fact.said_at <= change.said_at
        and not (fact.evidence and set(fact.evidence) <= set(change.evidence))
    )


def restates(fact: Record, change: Record) -> bool:
    """Whether an extractor has drawn `fact` from the words that were stored as `change` before it ran."""
    is_same_message = bool(fact.quote and change.quote) and fact.evidence[:1] == change.evidence[:1]
    is_plain = not (fact.is_summary or fact.slot or fact.type == "correction")
    is_within = set(terms(fact.quote or "")) <= set(terms(change.quote or ""))
    return is_same_message and is_plain and (is_within or extends(fact, change))


def extends(fact: Record, change: Record) -> bool:
    """Whether `fact` is an update's words and more, for the same days: "moved to the 6th, same time"."""
    return (
        UPDATE in change.tags
        and change.type != "correction"
        and (fact.happened_on, fact.expires_on) == (change.happened_on, change.expires_on)
        and set(terms(change.text)) < set(terms(fact.text))
    )


def take_over(stored: Record, change: Record, replaced: Sequence[Record], zone: tzinfo) -> None:
    """Makes `stored` the successor of what `change` replaced. An ending expires with what it ended."""
    stored.tags = list(dict.fromkeys([*stored.tags, ENDING if ENDING in change.tags else UPDATE]))
    if ENDING in change.tags:
        said_on = change.said_at.astimezone(zone).date()
        last_days = [fact.expires_on for fact in replaced if fact.expires_on]
        stored.expires_on = max(*last_days, said_on) if len(last_days) == len(replaced) else change.expires_on
        if stored.happened_on and stored.happened_on >= said_on:
            stored.happened_on = None


def superseded_on(fact: Record, by: Record, zone: tzinfo) -> date:
    """The day of the change where `by` names one that has come, or else the day on which it was said."""
    said, told = (record.said_at.astimezone(zone).date() for record in (fact, by))
    return max(said, min(told, by.happened_on or told))


def lines_still_true(summary: Record, superseded: Sequence[Record]) -> list[str]:
    """A summary's lines, without those that state a superseded fact. It cites the fact, or its message."""
    cited = [fact.text for fact in superseded if {fact.id, *fact.evidence}.intersection(summary.evidence)]
    return [
        line
        for line in summary.text.splitlines()
        if not any(share_found(text, line) >= 0.7 and not invents(text, line) for text in cited)
    ]


# Expiring


def status_on(fact: Record, today: date) -> FactStatus:
    if fact.expires_on and fact.expires_on < today and fact.is_current:
        return "expired"
    is_extended = fact.status == "expired" and (fact.expires_on or today) >= today
    return "active" if is_extended else fact.status


# Conflicts, each a pair of ids. Both facts stay current until the user decides or one of them goes.


def freed_by(gone: Set[str], conflicts: Sequence[tuple[str, str]]) -> set[str]:
    """The facts that are in no conflict any more, once those in `gone` are superseded or removed."""
    disputed = {key for pair in conflicts if gone.isdisjoint(pair) for key in pair}
    return {key for pair in conflicts for key in pair if key not in gone} - disputed


def keep_one(winner: Record, loser: Record) -> list[Edit]:
    """Resolve a conflict in favour of `winner`, which `freed_by` then makes active."""
    return [
        Edit(id=loser.id, status="superseded"),
        Edit(id=winner.id, importance=strengthened(winner.importance), also_supersedes=[loser.id]),
    ]


def keep_both(conflict: tuple[str, str], others: Iterable[tuple[str, str]]) -> list[Edit]:
    """Resolve a conflict as none. A fact that is in one of the `others` stays conflicting."""
    disputed = {key for pair in others for key in pair}
    return [Edit(id=key, status="active") for key in conflict if key not in disputed]

"""Changing a fact on the user's word: its text, its pin, its last day or its project."""

from collections.abc import Sequence

from engram.base.errors import AlreadyDone, BadInput, NotFound
from engram.domain import slots
from engram.domain.outcome import Edit, Outcome
from engram.domain.project import project_name
from engram.domain.record import ENDING, REFLECTION, UPDATE, Fact, Record
from engram.domain.scope import PROJECT_ONLY
from engram.model import Memory
from engram.model.requests import EditRequest
from engram.operations.conflicts import has_a_say
from engram.operations.old_values import retire_old_value
from engram.operations.remember import stated_fact, store_fact
from engram.pipeline.commit import commit
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.text.validity import when
from engram.understanding.corrections import CORRECTION
from engram.understanding.corrections.replaced import Replacement

_KEPT = ("scope", "agent", "agent_only", "project", "type", "priority", "importance", "in_log", "pinned")
_KEPT_FROM_OUTSIDE = ("origin", "sender", "speaker", "source_kind", "url", "imported", "entities")
"""Mending a title does not make a web page the user's own words."""
_OF_THE_OLD_WORDING = (REFLECTION, UPDATE, ENDING)


def edit_fact(engine: Engine, caller: Caller, fact_id: str, request: EditRequest) -> Memory:
    """Returns the fact as it now stands. A new text makes a new fact, with this one as its history."""
    with engine.writing:
        (fact,) = _editable(engine, caller, [fact_id])
        if request.text is not None:
            fact = _corrected(engine, caller, fact, request.text.replace("\r\n", "\n"))
        if (edit := _other_changes(fact, request)) != Edit(id=fact.id):
            fact = commit(engine, Outcome(edit=[edit])).records[fact.id]
        return fact.to_memory()


def edit_facts(engine: Engine, caller: Caller, ids: Sequence[str], request: EditRequest) -> None:
    """Pins, expires or moves all of them in one commit, or none."""
    with engine.writing:
        edits = (_other_changes(fact, request) for fact in _editable(engine, caller, ids))
        commit(engine, Outcome(edit=[edit for edit in edits if edit != Edit(id=edit.id)]))


def _editable(engine: Engine, caller: Caller, ids: Sequence[str]) -> list[Record]:
    own = where.all_of(caller.viewer.visible(), where.equals(scope=caller.scope), where.FACTS)
    found = engine.memories.get(ids, own)
    return [_checked(caller, found.get(key)) for key in ids]


def _checked(caller: Caller, fact: Record | None) -> Record:
    if (
        fact is None
        or not has_a_say(caller, fact)
        or (caller.is_scoped_member and fact.sender != caller.user)
    ):
        raise NotFound("This session has no such fact to edit. Look its id up with `engram facts`.")
    if fact.status == "superseded":
        raise AlreadyDone("That fact has been replaced. Edit the one that replaced it.")
    if fact.is_summary:
        raise BadInput("Engram writes the summaries. Edit the fact that it repeats, or forget the summary.")
    return fact


def _corrected(engine: Engine, caller: Caller, old: Record, text: str) -> Record:
    new = _successor(engine, caller, old, text)
    if new.text == old.text:
        return old
    outcome = retire_old_value(engine, old, new)
    outcome.edit.append(Edit(id=old.id, status="superseded"))
    stored = store_fact(engine, new, outcome)
    engine.ledger.activity.add_later("edits", type=old.type)
    return stored


def _successor(engine: Engine, caller: Caller, old: Record, text: str) -> Fact:
    new = stated_fact(engine.settings, caller, text, old.type)
    kept = [*_KEPT, *(_KEPT_FROM_OUTSIDE if old.origin == "external" else ())]
    if old.origin == "user" and old.sender and new.origin == "user":
        kept += ["sender", "speaker"]  # "I" stays the same person when the owner mends a member's fact.
    if when(old.text, new.said_at, engine.zone) == when(new.text, new.said_at, engine.zone):
        kept += ["happened_on", "expires_on"]  # "Tomorrow" still means the day that it meant.
    new = new.model_copy(update={name: getattr(old, name) for name in kept})
    new.supersedes = [old.id]
    new.slot = new.slot or (old.slot and slots.additive(old.slot))
    new.tags = [tag for tag in old.tags if tag not in _OF_THE_OLD_WORDING]
    if new.origin == "user" and (change := Replacement(old, new)).wrong:
        # So that it also holds against what is learned later from earlier messages.
        new.wrong, new.right = change.wrong, change.right
        new.tags = list(dict.fromkeys([*new.tags, CORRECTION]))
    return new


def _other_changes(fact: Record, request: EditRequest) -> Edit:
    given = request.model_fields_set
    edit = Edit(id=fact.id, pinned=None if request.pinned == fact.pinned else request.pinned)
    if "expires_on" in given and request.expires_on != fact.expires_on:
        edit.expires_on, edit.never_expires = request.expires_on, request.expires_on is None
    # The API shows a project's name without its place, and sending that back moves nothing.
    if "project" in given and request.project not in (fact.project, project_name(fact.project)):
        edit.project, edit.no_project = request.project, request.project is None
        if fact.type == "preference":
            edit.tags = [tag for tag in fact.tags if tag != PROJECT_ONLY]
            edit.tags += [PROJECT_ONLY] if request.project else []
    return edit

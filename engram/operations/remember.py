"""Storing one fact because somebody asks for it."""

from collections.abc import Sequence
from typing import Any, Literal

from engram.base import clock
from engram.base.errors import BadInput, NotFound
from engram.base.ids import random_id
from engram.domain.importance import first_importance
from engram.domain.outcome import Outcome
from engram.domain.record import Fact, Record
from engram.hooks.facts import USERS_OWN_TYPES, project_tags
from engram.model import Memory
from engram.model.fields import FactType
from engram.pipeline.commit import commit
from engram.runtime.callers import NO_CONVERSATION, Caller, is_incognito
from engram.runtime.engine import Engine
from engram.runtime.episodes import clean
from engram.runtime.ignored import ignored_in
from engram.settings import Settings
from engram.text.dates import happened_on
from engram.understanding.facts.rules import classify


def remember(
    engine: Engine,
    caller: Caller,
    text: str,
    type: FactType | None = None,
    tags: Sequence[str] = (),
    *,
    origin: Literal["user", "agent"] = "user",
    **fields: Any,
) -> Memory:
    """Returns the stored fact, which is an older one if that says the same. `fields` go on the fact."""
    fact = stated_fact(engine.settings, caller, text, type, tags, origin=origin)
    fact = fact.model_copy(update={name: value for name, value in fields.items() if value is not None})
    if fact.origin == "agent" and ignored_in(engine, caller.viewer.scopes).covers(fact.text, caller.user):
        raise BadInput("The user wants nothing remembered on this topic. Go on without storing it.")
    return store_fact(engine, fact, Outcome()).to_memory()


def stated_fact(
    settings: Settings,
    caller: Caller,
    text: str,
    type: FactType | None = None,
    tags: Sequence[str] = (),
    *,
    origin: Literal["user", "agent"] = "user",
) -> Fact:
    if not caller.viewer.scopes:
        raise NotFound("That session is somebody else's. Use a session id of your own.")
    if is_incognito(caller.session.id) or not settings.agent(caller.agent).enabled:
        raise BadInput("Nothing is stored for an incognito session or a disabled agent. Use another session.")
    if not (text := clean(text)):
        raise BadInput("text: it holds only a host's wrappers or injected memory. Send the statement itself.")
    by_user = origin == "user" and not caller.session.is_child
    guessed, slot = classify(text)
    fact_type = type or guessed
    if not by_user and fact_type in USERS_OWN_TYPES:
        fact_type = "observation"
    now = clock.now()
    return Fact(
        id=random_id(),
        type=fact_type,
        text=text,
        scope=caller.scope,
        agent=caller.agent,
        project=caller.project,
        sender=caller.user if by_user else None,
        speaker=caller.user if by_user else None,
        origin="user" if by_user else "agent",
        said_at=now,
        source_kind="api",
        session=None if caller.session.id == NO_CONVERSATION else caller.session.id,
        importance=first_importance(fact_type, "medium"),
        tags=list(dict.fromkeys([*map(clean, tags), *project_tags(text, fact_type, caller.project)])),
        happened_on=happened_on(text, now, settings.owner.zone),
        slot=slot if fact_type == "profile" else None,
        evidence=[random_id()],  # This call, so that a repeat counts.
    )


def store_fact(engine: Engine, fact: Fact, beside: Outcome) -> Record:
    """Commits `fact` together with `beside`, and returns it as stored."""
    fact = fact.model_copy(update=fact.cleaned_details(clean))
    staging = commit(engine, beside.model_copy(update={"add": [fact]}))
    if fact.id not in staging.stored_as:
        raise BadInput(
            "This text was forgotten a moment ago, so it was not stored. Send it again to keep it."
        )
    return staging.records[staging.stored_as[fact.id]]

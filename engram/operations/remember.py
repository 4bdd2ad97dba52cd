"""Storing one fact because somebody asks for it."""

from collections.abc import Sequence
from typing import Literal

from engram.base import clock
from engram.base.errors import BadInput, NotFound
from engram.base.ids import random_id
from engram.domain.importance import first_importance
from engram.domain.outcome import Outcome
from engram.domain.record import Fact
from engram.hooks.facts import USERS_OWN_TYPES, project_tags
from engram.model import Memory
from engram.model.fields import FactType
from engram.pipeline.commit import commit
from engram.runtime.engine import Engine
from engram.runtime.episodes import clean
from engram.runtime.places import Place, is_incognito
from engram.text.dates import happened_on
from engram.understanding.facts.rules import classify


def remember(
    engine: Engine,
    place: Place,
    text: str,
    fact_type: FactType | None = None,
    tags: Sequence[str] = (),
    *,
    origin: Literal["user", "agent"] = "user",
) -> Memory:
    """Returns the stored fact, which is an older one if that says the same."""
    if not place.viewer.scopes:
        raise NotFound("That session is somebody else's. Use a session id of your own.")
    if is_incognito(place.session.id) or not engine.settings.agent(place.agent).enabled:
        raise BadInput("Nothing is stored for an incognito session or a disabled agent. Use another session.")
    if not (text := clean(text)):
        raise BadInput("text: it holds only a host's wrappers or injected memory. Send the statement itself.")
    by_user = origin == "user" and not place.session.is_child
    guessed, slot = classify(text)
    fact_type = fact_type or guessed
    if not by_user and fact_type in USERS_OWN_TYPES:
        fact_type = "observation"
    now = clock.now()
    fact = Fact(
        id=random_id(),
        type=fact_type,
        text=text,
        scope=place.scope,
        agent=place.agent,
        project=place.project,
        sender=place.user if by_user else None,
        speaker=place.user if by_user else None,
        origin="user" if by_user else "agent",
        said_at=now,
        source_kind="api",
        session=None if place.session.id == "api" else place.session.id,
        importance=first_importance(fact_type, "medium"),
        tags=list(dict.fromkeys([*map(clean, tags), *project_tags(text, fact_type, place.project)])),
        happened_on=happened_on(text, now, engine.zone),
        slot=slot if fact_type == "profile" else None,
        evidence=[random_id()],  # This call, so that a repeat counts.
    )
    staging = commit(engine, Outcome(add=[fact]))
    if fact.id not in staging.stored_as:
        raise BadInput(
            "This text was forgotten a moment ago, so it was not stored. Send it again to keep it."
        )
    return staging.records[staging.stored_as[fact.id]].to_memory()

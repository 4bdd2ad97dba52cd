"""People, places and projects."""

from typing import Annotated

from fastapi import APIRouter, Query

from engram.domain.scope import scope_of
from engram.model import Entity, EntityPage
from engram.model.requests import EntityQuery, ScopeQuery
from engram.operations import entities
from engram.service.access import ToRead

router = APIRouter(prefix="/v1")


@router.get("/entities")
def list_entities(access: ToRead, query: Annotated[EntityQuery, Query()]) -> EntityPage:
    """Who and what a user's or group's facts are about, the best known first."""
    engine, query = access.check(query)
    scope = scope_of(engine.user(query.user), query.group)
    return entities.list_entities(engine, scope, query.limit, query.cursor)


@router.get("/entities/{name:path}")
def get_entity(access: ToRead, name: str, query: Annotated[ScopeQuery, Query()]) -> Entity:
    """What is current about one of them, and its history. The name's case does not count."""
    engine, query = access.check(query)
    return entities.entity_page(engine, scope_of(engine.user(query.user), query.group), name)

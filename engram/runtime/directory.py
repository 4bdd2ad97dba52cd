"""Which facts are about which person, place or project."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow.compute as pc

from engram.domain.project import project_name
from engram.domain.record import Record
from engram.runtime.engine import Engine
from engram.runtime.following import Follower
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.text.words import is_common_word
from engram.understanding.entities import best_spelling, entity_key, find_entities
from engram.understanding.relations import FOR_LIFE, MAY_MENTION, may_mention, named_relations, relations_in

_NAMINGS_READ = 50
_STATEMENTS = where.all_of(where.negate(where.SUMMARIES), where.NOT_WITHDRAWN)
_OWN = where.all_of(where.negate(where.equals(origin="external")), where.negate(where.equals(type="error")))


class _Fact(NamedTuple):
    names: list[str]
    said_at: datetime
    is_own: bool


class _Kin(NamedTuple):
    """A fact that speaks of its speaker's relations."""

    fact: Record
    relations: set[str]
    named: dict[str, str]


class Entry(NamedTuple):
    name: str
    ids: list[str]
    """Of its facts of every status, newest first."""
    own: int
    """How many of them are not from outside."""


class Directory(Follower):
    """Relations are resolved when read, so that no fact holds a name that its text lacks."""

    _lists_projects = False

    def __init__(self) -> None:
        super().__init__()
        self._facts: dict[str, _Fact] = {}
        self._ids: dict[str, set[str]] = defaultdict(set)
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._kin: dict[str, _Kin] = {}
        self._known: tuple[dict[str, str], dict[str, str]] | None = None
        self._by_relation: dict[str, set[str]] | None = None

    def entries(self) -> list[Entry]:
        return [entry for key in self._ids if (entry := self._entry(key))]

    def entry(self, name: str) -> Entry | None:
        return self._entry(entity_key(name))

    def named_in(self, message: str, sender: str) -> list[Entry]:
        """Those that a message names, in any case, by a first name, or as its sender's relation."""
        known, full_names = self._known_names()
        names = [name for name in find_entities(message, known) if not self._is_chance(name, message)]
        names += [
            name for relation in sorted(relations_in(message)) for name in self._who_is(relation, sender)
        ]
        keys = [entity_key(name) for name in names]
        keys += [full_names[key] for key in keys if key in full_names]
        return [entry for key in dict.fromkeys(keys) if (entry := self._entry(key))]

    def _who_is(self, relation: str, sender: str) -> list[str]:
        """A sister stays one when the fact that named her is outdated by a move. A boss may not."""
        own = [
            kin for kin in self._kin.values() if relation in kin.named and kin.fact.sender in (None, sender)
        ]
        current = [kin for kin in own if kin.fact.is_current]
        return [kin.named[relation] for kin in current or (own if relation in FOR_LIFE else ())]

    def _is_chance(self, name: str, message: str) -> bool:
        """One fact that capitalised "Plan" does not make a name of the everyday word."""
        return is_common_word(name) and name not in message and len(self._ids.get(entity_key(name), ())) < 2

    def _entry(self, key: str) -> Entry | None:
        if not self._ids.get(key):
            return None
        ids = self._ids[key] | self._related().get(key, set())
        newest_first = sorted(ids, key=lambda each: (self._facts[each].said_at, each), reverse=True)
        return Entry(self._spelling(key), newest_first, sum(self._facts[each].is_own for each in ids))

    def _spelling(self, key: str) -> str:
        return best_spelling(name for name, count in self._spellings[key].most_common() if count)

    def _known_names(self) -> tuple[dict[str, str], dict[str, str]]:
        """The spelling of each key, and the key of the one full name that a first name stands for."""
        if self._known is None:
            known = {key: self._spelling(key) for key, ids in self._ids.items() if ids}
            by_first: dict[str, list[str]] = defaultdict(list)
            for key, name in known.items():
                if len(words := name.split()) == 2 and not any(map(is_common_word, words)):
                    by_first[words[0]].append(key)
            unique = {first: keys[0] for first, keys in by_first.items() if len(keys) == 1}
            firsts = {entity_key(first): first for first in unique}
            self._known = firsts | known, {key: unique[first] for key, first in firsts.items()}
        return self._known

    def _related(self) -> dict[str, set[str]]:
        """By key, the facts that speak of somebody only as "my sister"."""
        if self._by_relation is None:
            namings: dict[str, list[_Kin]] = defaultdict(list)
            for kin in self._kin.values():
                for relation in kin.named:
                    namings[relation].append(kin)
            related = defaultdict(set)
            for kin in self._kin.values():
                for relation in kin.relations - kin.named.keys():
                    if key := _holder(kin.fact, relation, namings[relation]):
                        related[key].add(kin.fact.id)
            self._by_relation = related
        return self._by_relation

    def _drop(self, ids: set[str] | None) -> None:
        self._known = self._by_relation = None
        for fact_id in self._facts.keys() & (self._facts if ids is None else ids):
            self._kin.pop(fact_id, None)
            for name in self._facts.pop(fact_id).names:
                self._ids[entity_key(name)].discard(fact_id)
                self._spellings[entity_key(name)][name] -= 1

    def _read(self, memories: Memories, facts: where.Where) -> None:
        rows = memories.columns(["id", "entities", "project", "said_at", "origin", "text"], facts)
        for row in rows.drop_columns("text").to_pylist():
            project = project_name(row["project"]) if self._lists_projects else None
            names = [name for name in (*row["entities"], project) if name and entity_key(name)]
            self._facts[row["id"]] = _Fact(names, row["said_at"], row["origin"] != "external")
            for name in names:
                self._ids[entity_key(name)].add(row["id"])
                self._spellings[entity_key(name)][name] += 1
        of_kin = _of_kin(rows.filter(pc.field("origin") == "user"))
        for fact in memories.get(of_kin["id"].to_pylist()).values():
            self._kin[fact.id] = _Kin(fact, relations_in(fact.text), _named(fact.text, fact.entities))


class _WithProjects(Directory):
    _lists_projects = True


def _of_kin(rows: Any) -> Any:
    """Here, because the store would try the long pattern on every text, and not only on these."""
    return rows.filter(pc.match_substring_regex(rows["text"], MAY_MENTION))


def _named(text: str, names: list[str]) -> dict[str, str]:
    # Each name that is tried costs a pattern's compilation.
    return named_relations(text, [name for name in names if name.casefold() in text.casefold()])


def _holder(fact: Record, relation: str, namings: Iterable[_Kin]) -> str | None:
    """With two sisters nobody is meant for certain, and a new boss does not inherit the old one's facts."""
    theirs = [kin for kin in namings if None in (kin.fact.sender, fact.sender) or kin.fact.same_person(fact)]
    if len({entity_key(kin.named[relation]) for kin in theirs}) > 1:
        theirs = [kin for kin in theirs if kin.fact.is_current]
        if not any(kin.fact.said_at <= fact.said_at for kin in theirs):
            return None
    keys = {entity_key(kin.named[relation]) for kin in theirs}
    return keys.pop() if len(keys) == 1 else None


def whole_directory(engine: Engine, scope: str) -> AbstractContextManager[Directory]:
    """For the pages: also what bookmarks and research name, and each project with its facts."""
    return _WithProjects.of(engine, where.all_of(where.equals(scope=scope), _STATEMENTS))


def own_directory(engine: Engine, scope: str) -> AbstractContextManager[Directory]:
    """For the context: only what users and their agents said."""
    return Directory.of(engine, where.all_of(where.equals(scope=scope), _STATEMENTS, _OWN))


def facts_by_relation(engine: Engine, scope: str, name: str, naming: where.Where) -> list[str]:
    """The ids of the facts that call somebody "my sister", without reading a whole directory first."""
    said = where.all_of(where.equals(scope=scope, origin="user"), where.FACTS, _STATEMENTS)
    rows = engine.memories.columns(["text", "entities", "said_at"], where.all_of(said, naming))
    rows = _of_kin(rows.filter(pc.match_substring(rows["text"], name, ignore_case=True)))
    relations = {
        relation
        for row in rows.sort_by([("said_at", "descending")])[:_NAMINGS_READ].to_pylist()
        for relation, its in _named(row["text"], row["entities"]).items()
        if entity_key(its) == entity_key(name)
    }
    if not relations:
        return []
    with Directory.of(engine, where.all_of(said, where.matches("text", may_mention(relations)))) as directory:
        entry = directory.entry(name)
    return entry.ids if entry else []

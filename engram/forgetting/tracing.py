"""Finds the records that repeat, or were derived from, those that a request names."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from engram.base.errors import NotFound
from engram.domain.record import DETAILS, REFLECTION, Record
from engram.domain.vectors import Encode
from engram.forgetting.boundary import Boundary
from engram.forgetting.eraser import Eraser, is_statement
from engram.forgetting.pending import pending_work
from engram.runtime.tombstones.statements import Statement
from engram.runtime.tombstones.wording import fold, sentences
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.ledger import Ledger
from engram.text.terms import terms

_MOST_PROBES = 200


class ScopeRecords:
    """The records in the scopes of a `Boundary`, stored or still queued."""

    def __init__(self, memories: Memories, ledger: Ledger, boundary: Boundary) -> None:
        self._memories = memories
        self._within = where.one_of("scope", boundary.scopes)
        self._pending = {r.id: r for work in pending_work(ledger, boundary) for r in work.records()}
        self._read = dict(self._pending)
        self._citers: dict[str, defaultdict[str, list[str]]] = {}

    def get(self, ids: Iterable[str]) -> list[Record]:
        wanted = list(dict.fromkeys(ids))
        self._read |= self._memories.get((key for key in wanted if key not in self._read), self._within)
        return [self._read[key] for key in wanted if key in self._read]

    def select(self, condition: where.Where | None, test: Callable[[Record], bool]) -> list[Record]:
        """`test` says of a pending record what `condition` says of a stored one."""
        found = {key: record for key, record in self._pending.items() if test(record)}
        found |= {r.id: r for r in self._memories.select(where.all_of(self._within, condition))}
        self._read |= found
        return list(found.values())

    def citing(self, column: str, ids: set[str]) -> list[Record]:
        """Those whose `evidence` or `supersedes` has any of `ids`."""
        if column not in self._citers:
            rows = self._memories.columns(["id", column], where.all_of(self._within, where.FACTS)).to_pylist()
            rows += [{"id": key, column: getattr(record, column)} for key, record in self._pending.items()]
            self._citers[column] = defaultdict(list)
            for row in rows:
                for cited in row[column]:
                    self._citers[column][cited].append(row["id"])
        return self.get(citer for key in ids for citer in self._citers[column].get(key, ()))

    def mentioning(self, probes: set[str]) -> list[Record]:
        """A quick first filter: those with any of these folded words, or parts of words, in any field."""
        if len(probes) > _MOST_PROBES:
            return self.select(None, lambda _: True)
        return self.get([*self._pending, *self._ids_with(probes)]) if probes else []

    def _ids_with(self, probes: set[str]) -> Iterator[str]:
        columns = ["text", "quote", "url", "speaker", "wrong", "right", "entities", "tags"]
        # A field without a column is only in the row's JSON, which is slower to read.
        packed = [name for name in DETAILS if name not in columns]
        read = ["id", "keywords", *columns, *(["packed"] if packed else [])]
        for rows in self._memories.batches(read, self._within):
            for row in rows:
                stored = json.loads(row["packed"]) if packed else row
                values = (stored.get(name) for name in (*columns, *packed))
                fields = (" ".join(value) if isinstance(value, list) else value or "" for value in values)
                haystack = fold(" ".join(fields)) + row["keywords"].partition("\n")[0]
                if any(probe in haystack for probe in probes):
                    yield row["id"]


def trace_ids(in_scope: ScopeRecords, ids: list[str], only_from: str | None, encode: Encode | None) -> Eraser:
    named = {record.id: record for record in in_scope.get(ids) if only_from in (None, record.sender)}
    if missing := [key for key in ids if key not in named]:
        whose = "that you said " if only_from else ""
        raise NotFound(
            f"Nothing was forgotten: this scope has no memory {whose}for {len(missing)} of the ids."
            " Look them up with `engram recall`, or `memory_recall`."
        )
    eraser = Eraser(encode=encode)
    for record in _with_same_content(in_scope, list(named.values())):
        eraser.to_remove.add(record.id)
        if record.kind == "episode":
            _add_message(eraser, record)
        elif is_statement(record):
            _add_fact(eraser, in_scope, record)
    return eraser


def trace_literal(in_scope: ScopeRecords, literal: str) -> Eraser:
    eraser = Eraser(literal)
    statement = Statement.of(literal)
    holders = {r.id: r for r in in_scope.mentioning(eraser.probes()) if eraser.holds(r.text)}
    statement.said_in(holders.values())
    eraser.statements[statement] = literal
    for fact in filter(is_statement, in_scope.citing("evidence", set(holders))):
        if any(eraser.rewords_literal(fact, holders[key].text) for key in fact.evidence if key in holders):
            eraser.to_remove.add(fact.id)
    return eraser


def spare_shared_words(eraser: Eraser, records: list[Record]) -> None:
    """Stops matching on rare words that other facts use: forgetting an allergy keeps the name "Ines"."""
    for fact in records:
        is_own = is_statement(fact) and REFLECTION not in fact.tags and fact.id not in eraser.to_remove
        if is_own and not eraser.holds(fact.text, fact.sender):
            found = terms(fact.text)
            for statement in eraser.statements:
                if fact.origin in ("user", statement.origin):
                    statement.rare.difference_update(found)


def add_derived(eraser: Eraser, in_scope: ScopeRecords) -> None:
    """Also remove the facts derived from a removed fact, and the summaries that have no source left."""
    fresh = set(eraser.to_remove)
    while fresh:
        facts = {record.id for record in in_scope.get(fresh) if is_statement(record)}
        fresh = {
            fact.id
            for fact in in_scope.citing("evidence", fresh)
            if (facts & set(fact.evidence) if is_statement(fact) else eraser.to_remove >= set(fact.evidence))
        } - eraser.to_remove
        eraser.to_remove |= fresh


def _with_same_content(in_scope: ScopeRecords, named: list[Record]) -> list[Record]:
    """`named`, plus the facts extracted from its messages and the sources of its reflections."""
    messages = {record.id: record for record in named if record.kind == "episode"}
    drawn = [
        fact
        for fact in (in_scope.citing("evidence", set(messages)) if messages else [])
        if is_statement(fact)
        and (
            messages.keys() >= set(fact.evidence)
            or any(
                fact.quote and fact.quote in messages[key].text for key in fact.evidence if key in messages
            )
        )
    ]
    sources = in_scope.get(key for record in named if REFLECTION in record.tags for key in record.evidence)
    return list({r.id: r for r in [*named, *drawn, *filter(is_statement, sources)]}.values())


def _add_message(eraser: Eraser, episode: Record) -> None:
    for sentence in sentences(episode.text):
        eraser.add_phrase(sentence, episode.sender, least_terms=2)
        statement = Statement.of(sentence, episode.origin)
        statement.said_in([episode])
        if len(statement.terms) > 1 and episode.origin == "user":
            eraser.statements[statement] = sentence


def _add_fact(eraser: Eraser, in_scope: ScopeRecords, fact: Record) -> None:
    sources = [record for record in in_scope.get(fact.evidence) if record.kind == "episode"]
    statement = Statement.of(fact.text, fact.origin, fact.quote)
    statement.said_in([fact])
    eraser.statements[statement] = fact.text
    if fact.source_kind != "bookmark" or fact.quote:  # Many pages share a title, and posts an author.
        eraser.add_phrase(fact.text, fact.sender)
    if fact.source_kind != "tool":  # Different failures print the same output.
        eraser.add_phrase(fact.quote or "", fact.sender)
    for source in sources:
        said = [s for s in sentences(source.text) if _says(s, fact, statement)]
        for sentence in said:
            eraser.add_phrase(sentence, source.sender)
        if said or len(sources) == 1:
            statement.said_in([source])
        if len(sources) == 1 and not said and not (fact.quote and fact.quote in source.text):
            eraser.to_remove.add(source.id)  # Nothing shows which part of it the fact came from.
    spoken = set(terms(" ".join(source.text for source in sources)))
    for sibling in in_scope.citing("evidence", {source.id for source in sources}) if sources else ():
        found = set(terms(sibling.text))
        if is_statement(sibling) and statement.is_mostly_in(found) and found & spoken <= statement.terms:
            eraser.to_remove.add(sibling.id)  # The same thing in other words.


def _says(sentence: str, fact: Record, statement: Statement) -> bool:
    quote = fold(fact.quote or "")
    if quote and (quote in fold(sentence) or (fold(sentence) in quote and len(terms(sentence)) > 1)):
        return True
    return statement.is_mostly_in(set(terms(sentence)))

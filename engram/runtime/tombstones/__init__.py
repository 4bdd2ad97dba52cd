"""Salted hashes of forgotten text, which keep it from being stored again."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from engram.base import clock
from engram.domain.note import Note
from engram.domain.outcome import Edit, Outcome
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE, Scope, scope_of
from engram.domain.text_fields import text_fields
from engram.runtime.engine import Engine
from engram.runtime.tombstones.digests import Hasher, PhraseFinder
from engram.runtime.tombstones.scrubber import Scrubber
from engram.runtime.tombstones.wording import cut, words
from engram.storage.ledger.ledger import Ledger
from engram.storage.ledger.salvage import SALT_MARK
from engram.text.sentences import Span

ANYBODY = ""
_EDITED_TEXT = text_fields(Edit)


class Tombstone(NamedTuple):
    kind: Literal["phrase", "text", "source"]
    """A `phrase` is found within texts, a `text` only as a whole, and a `source` marks a message as old."""
    digest: str
    sender: str = ANYBODY
    """In a group, one member's forgetting does not affect the same words from another."""
    words: int = 0


@dataclass
class _Scope:
    names: list[str]
    """The scopes whose tombstones apply in this one."""
    finder: PhraseFinder
    phrases: dict[str, list[tuple[str, float]]]
    """By digest, whose words were forgotten and when."""
    latest: float


@dataclass
class _Loaded:
    hasher: Hasher | None
    """None until something is forgotten."""
    scopes: dict[tuple[str, ...], _Scope] = field(default_factory=dict)
    withheld: dict[str, datetime] = field(default_factory=dict)
    """By import's record, when forgotten text was last kept out of it."""


def _stored_hasher(ledger: Ledger) -> Hasher | None:
    return Hasher(salt) if (salt := ledger.marks.get(SALT_MARK)) else None


def hasher_of(ledger: Ledger) -> Hasher:
    with ledger.transaction():
        salt = ledger.marks.get(SALT_MARK) or secrets.token_hex(16)
        ledger.marks.set(SALT_MARK, salt)
    return Hasher(salt)


def tombstones_of(hasher: Hasher, record: Record) -> list[Tombstone]:
    """The tombstones that recognise this record if it is sent again."""
    sources = [Tombstone("source", digest) for digest in _sources(hasher, record)]
    return [text_tombstone(hasher, _whole_text(record), record.sender or ANYBODY), *sources]


def text_tombstone(hasher: Hasher, text: str, sender: str) -> Tombstone:
    return Tombstone("text", _text_digest(hasher, text), sender)


def save_tombstones(ledger: Ledger, scope: str, tombstones: Iterable[Tombstone], at: float) -> None:
    """Stores them. New phrases take effect only after `engine.drop_cache`."""
    rows = [(scope, *tombstone, at) for tombstone in tombstones]
    ledger.db.run_many("INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?, ?, ?, ?)", rows)


class Tombstones:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        loaded = self._loaded = engine.cache.of(_Loaded, lambda: _Loaded(_stored_hasher(engine.ledger)))
        self._scopes: dict[str, _Scope] = {}
        self._admitted: dict[str, Record] = {}
        """By earlier outcomes of this commit, and so not stored yet."""
        self.exist = loaded.hasher is not None
        self.caught = False
        """Whether `screen` met forgotten text, which then has been in the ledger again."""

    def blocks(self, scope: str, text: str) -> bool:
        """Whether a line of the user's own files, or a pending message, holds forgotten text."""
        return bool(text) and (self._is_forgotten_text(scope, text) or self.clean(scope, text) != text)

    def has_id(self, scope: str, fact_id: str) -> bool:
        """Whether an imported fact with this id was forgotten."""
        hasher = self._loaded.hasher
        return bool(hasher and self._rows(scope, "source", hasher.whole(fact_id)))

    def withheld(self, since: datetime) -> set[str]:
        """The ids of the imports from which forgotten text was left out after `since`."""
        return {record for record, at in self._loaded.withheld.copy().items() if at >= since}

    def clean(self, scope: str, text: str, said: datetime | None = None, sender: str | None = None) -> str:
        """`text` without the sentences that hold what was forgotten after `said`, or ever."""
        return cut(text, lambda rest: (span for _, span in self._find(scope, rest, said, sender)))

    def admit(self, record: Record) -> Record | None:
        """What may be stored of a record. What was said after the forgetting is new, and passes."""
        if not (self.exist and self._scope(record.scope).names):
            return record
        scope, said = record.scope, self._said(record)

        def clean(text: str) -> str:
            return self.clean(scope, text, said, record.sender)

        if self._is_forgotten_text(scope, _whole_text(record), said, record.sender):
            return None
        if record.imported and record.kind == "fact":
            same_line = record.quote and self._is_forgotten_text(scope, record.quote, None, record.sender)
            if same_line or self._is_known_source(record):
                return None
        text = clean(record.text)
        if record.kind == "episode" or record.is_summary:
            is_gone = not text
        else:
            is_gone = text != record.text or any(clean(s) != s for s in (record.quote, record.url) if s)
        if is_gone:
            return None
        names = {key: [n for n in getattr(record, key) if clean(n) == n] for key in ("tags", "entities")}
        rest = {"text": text, "context": clean(record.context), **names, **record.cleaned_details(clean)}
        return record.model_copy(update=rest)

    def screen(self, outcome: Outcome) -> None:
        """Take what was forgotten out of an outcome, in place."""
        if not self.exist:
            return
        before = outcome.model_dump()
        outcome.add = self._screen_records(outcome.add)
        self._admitted |= {record.id: record for record in outcome.add}
        self._screen_edits(outcome.edit)
        outcome.notes = [self._screen_note(note, outcome.add) for note in outcome.notes]
        outcome.refused = [note for note in outcome.refused if not any(self._find(note.scope, note.text))]
        for work in outcome.follow_on:
            if scope := work.scope:
                known = self._said_again(scope, outcome.add)
                scrub = Scrubber(lambda text: self._without(scope, text, known), self.admit)  # noqa: B023
                if isinstance(payload := scrub(work.payload), dict):
                    work.payload = payload
        self.caught = self.caught or outcome.model_dump() != before

    def _screen_records(self, records: list[Record]) -> list[Record]:
        admitted = [(record, self.admit(record)) for record in records]
        dropped = {record.id for record, kept in admitted if kept is None}
        changed = {(r.thread, r.seq) for r, kept in admitted if kept is None or kept.text != r.text}
        for record, kept in admitted:
            if record.record and (kept is None or kept.text != record.text):
                self._loaded.withheld[record.record] = clock.now()
        kept_ones = [r for _, r in admitted if r and not (r.evidence and dropped.issuperset(r.evidence))]
        for record in kept_ones:
            if record.seq and changed & {(record.thread, record.seq - 1), (record.thread, record.seq + 1)}:
                record.context = ""
        return kept_ones

    def _screen_edits(self, edits: list[Edit]) -> None:
        worded = [edit for edit in edits if any(getattr(edit, name) for name in _EDITED_TEXT)]
        stored = self._admitted | self._engine.memories.get(edit.id for edit in worded)
        for edit in worded:
            for name in _EDITED_TEXT:
                if value := getattr(edit, name):
                    record = stored.get(edit.id)
                    setattr(edit, name, record and self._screen_value(value, record))
            edit.text = edit.text or None  # The stored text then stays.

    def _screen_value(self, value: str | list[str], record: Record) -> str | list[str]:
        known = self._said_again(record.scope, [record])
        if isinstance(value, list):
            return [item for item in value if self._without(record.scope, item, known)]
        return self._without(record.scope, value, known)

    def _screen_note(self, note: Note, added: list[Record]) -> Note:
        # A child's task is a message in its own right, and a replayed spawn never gets this far.
        if note.kind == "handoff_task" or not any(self._find(note.scope, note.text)):
            return note
        known = self._said_again(note.scope, [*self._engine.memories.get(note.evidence).values(), *added])
        return note.model_copy(update={"text": self._without(note.scope, note.text, known)})

    def _said_again(self, scope: str, records: Iterable[Record]) -> set[str]:
        """Forgotten phrases that the user has said again in these records, and that may be quoted again."""
        return {digest for record in records for digest, _ in self._find(scope, record.text)}

    def _without(self, scope: str, text: str, known: Collection[str]) -> str:
        return cut(text, lambda rest: (at for digest, at in self._find(scope, rest) if digest not in known))

    def _said(self, record: Record) -> datetime | None:
        """When it was said. None for an import or a replayed message, which every tombstone applies to."""
        return None if record.imported or self._is_known_source(record) else record.said_at

    def _is_known_source(self, record: Record) -> bool:
        keys = _sources(self._loaded.hasher, record) if self._loaded.hasher else []
        return any(self._rows(record.scope, "source", key) for key in keys)

    def _is_forgotten_text(
        self, scope: str, text: str, said: datetime | None = None, sender: str | None = None
    ) -> bool:
        hasher = self._loaded.hasher
        rows = self._rows(scope, "text", _text_digest(hasher, text)) if hasher else []
        return self._applies(rows, said, sender)

    def _find(
        self, scope: str, text: str, said: datetime | None = None, sender: str | None = None
    ) -> Iterator[tuple[str, Span]]:
        if self.exist and (known := self._scope(scope)).latest >= (said.timestamp() if said else 0):
            for digest, span in known.finder.find(text):
                if self._applies(known.phrases[digest], said, sender):
                    yield digest, span

    def _applies(self, rows: Iterable[tuple[str, float]], said: datetime | None, sender: str | None) -> bool:
        # A host that counts in whole seconds may mean any moment of that second.
        latest = said.timestamp() + (not said.microsecond) if said else 0
        return any(
            latest <= at and (sender is None or self._engine.user(whose) in (ANYBODY, sender))
            for whose, at in rows
        )

    def _rows(self, scope: str, kind: str, digest: str) -> list[tuple[str, float]]:
        sql = "SELECT sender, at FROM tombstones WHERE scope = ? AND kind = ? AND digest = ?"
        db = self._engine.ledger.db
        return [(r[0], r[1]) for name in self._scope(scope).names for r in db.rows(sql, name, kind, digest)]

    def _scope(self, scope: str) -> _Scope:
        if scope not in self._scopes:
            names = self._scopes_that_apply(scope)
            if names not in self._loaded.scopes:
                self._loaded.scopes[names] = self._load(names)
            self._scopes[scope] = self._loaded.scopes[names]
        return self._scopes[scope]

    def _scopes_that_apply(self, scope: str) -> tuple[str, ...]:
        """The scopes whose tombstones apply: its own, a subagent's root scope, and the owner's aliases."""
        engine, names = self._engine, {scope}
        if Scope(scope).is_task:
            names |= {s.root_scope for s in engine.ledger.sessions.named(Scope(scope).name) if s.is_child}
        if OWNER_SCOPE in map(engine.scope, names):
            names |= {OWNER_SCOPE, *(scope_of(sender) for sender in engine.settings.owner.ids)}
        sql = "SELECT 1 FROM tombstones WHERE scope = ? LIMIT 1"
        return tuple(name for name in sorted(names) if engine.ledger.db.value(sql, name))

    def _load(self, names: tuple[str, ...]) -> _Scope:
        sql = "SELECT digest, words, sender, at FROM tombstones WHERE scope = ? AND kind = 'phrase'"
        rows = [row for name in names for row in self._engine.ledger.db.rows(sql, name)]
        phrases = defaultdict(list)
        for digest, _, sender, at in rows:
            phrases[digest].append((sender, at))
        finder = PhraseFinder(self._loaded.hasher or Hasher(""), {(row[0], row[1]) for row in rows})
        return _Scope(list(names), finder, phrases, max((row[3] for row in rows), default=-1))


def _whole_text(record: Record) -> str:
    """Two bookmarks with one title are still two."""
    return f"{record.text} {record.url}" if record.source_kind == "bookmark" else record.text


def _text_digest(hasher: Hasher, text: str) -> str:
    return hasher.whole(" ".join(words(text)) or text)


def _sources(hasher: Hasher, record: Record) -> list[str]:
    """Digests of a record's identity: a message's time and host id, or an imported fact's id."""
    if record.kind != "episode":
        return [hasher.whole(record.id)] if record.imported else []
    keys = [f"{record.role} at {record.said_at.timestamp()}"]
    if record.message:
        keys.append(f"{record.session} message {record.message}")
    return [hasher.whole(key) for key in keys]

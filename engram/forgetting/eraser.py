"""Applies one request to forget to a record, a note or a text."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from engram.domain.note import RENDERINGS, Note
from engram.domain.record import REFLECTION, WITHDRAWN, Record
from engram.domain.scope import PROJECT_ONLY
from engram.domain.vectors import Encode
from engram.forgetting.coincidence import is_coincidence
from engram.forgetting.requesting_turn import asks_to_forget
from engram.runtime.episodes import OVERFLOW
from engram.runtime.tombstones import ANYBODY
from engram.runtime.tombstones.digests import Hasher, PhraseFinder
from engram.runtime.tombstones.statements import Distance, Statement
from engram.runtime.tombstones.wording import cut, fold, word_spans, words
from engram.text.sentences import Span, split_sentences
from engram.text.terms import terms

Phrase = tuple[str, ...]
_Distances = Callable[[Statement], Distance | None]
_OUR_TAGS = (REFLECTION, OVERFLOW, PROJECT_ONLY, WITHDRAWN)
_SHORTEST_PHRASE = 3
"""Fewer words would turn up in unrelated sentences."""


class Eraser:
    """Finds and cuts out the text to forget. Add all phrases and statements before the first search."""

    def __init__(self, literal: str | None = None, encode: Encode | None = None) -> None:
        """Without `encode`, no sentence is spared as a coincidence."""
        self.literal, self._encode = literal, encode
        self.to_remove: set[str] = set()
        """Ids of the records that go whatever they say."""
        self.phrases: dict[Phrase, set[str]] = {}
        """Each with the senders whose messages it is cut from."""
        self.statements: dict[Statement, str] = {}
        """Each with its wording."""
        self.literal_phrases: set[Phrase] = set()
        """The whole words in which `literal` was met."""
        if literal:
            self.holds(literal)  # Its own words count even if nothing stored has them.

    def add_phrase(self, text: str, sender: str | None, least_terms: int = 1) -> None:
        phrase = tuple(words(text))
        if len(phrase) >= _SHORTEST_PHRASE and len(terms(text)) >= least_terms:
            self.phrases.setdefault(phrase, set()).add(sender or ANYBODY)

    def probes(self) -> set[str]:
        """Case-folded substrings for a quick filter: every text that this would change contains one."""
        probes = {max(phrase, key=len) for phrase in self.phrases}
        probes |= {term for statement in self.statements for term in statement.terms}
        return probes | ({max(fold(self.literal).split(), key=len)} if self.literal else set())

    def find(self, text: str, sender: str | None = None) -> Iterator[Span]:
        """The spans of `text` that match the literal or a phrase word for word."""
        if self.literal:
            yield from self._find_literal(text, self.literal)
            return
        finder, senders = self._finder
        for digest, span in finder.find(text):
            if sender is None or senders[digest] & {ANYBODY, sender}:
                yield span

    def holds(self, text: str | None, sender: str | None = None) -> bool:
        return bool(text and list(self.find(text, sender)))

    def text(self, text: str, sender: str | None = None) -> str:
        """What is left of a text whose author is unknown, such as a queued payload's."""
        return self._cut(text, sender, lambda _: None if self.literal else Distance.FINDING)

    def note(self, note: Note) -> str:
        def distance(statement: Statement) -> Distance | None:
            # These two are rewritten from the latest messages, whichever conversation had them.
            follows = note.kind in ("current_task", "next_step")
            return Distance.DERIVED if follows or statement.is_near(None, note.evidence) else self._far

        if note.kind in RENDERINGS:
            return self._cut(note.text, None, lambda _: self._far)
        return self._cut(note.text, None, distance)

    def record(self, record: Record) -> Record | None:
        """What is left of a record, or None if it goes whole."""
        if record.id in self.to_remove:
            return None
        text = self._cut(record.text, record.sender, lambda statement: self._distance(statement, record))
        if is_statement(record):
            holds = text != record.text or self.holds(record.url, record.sender)
            if holds or self.rewords_literal(record, record.quote):
                return None
        elif not text:
            return None
        return record.model_copy(update={"text": text, **self._details(record, text)})

    def _details(self, record: Record, text: str) -> dict[str, object]:
        def rest(value: str | None) -> str | None:
            return value and (cut(value, lambda part: self.find(part, record.sender)) or None)

        def if_linked(statement: Statement) -> Distance | None:
            return None if statement.ids.isdisjoint(record.evidence) else Distance.SOURCE

        quote = record.quote and (self._cut(record.quote, record.sender, if_linked) or None)
        entities = [name for name in record.entities if rest(name)]
        if (text, quote) != (record.text, record.quote) or not self.to_remove.isdisjoint(record.evidence):
            # A name that the remaining text does not have may come from the part that went.
            entities = [name for name in entities if set(terms(name)) <= set(terms(text))]
        return {
            "quote": quote,
            "entities": entities,
            "tags": [tag for tag in record.tags if tag in _OUR_TAGS or rest(tag)],
            **record.cleaned_details(rest),
            "supersedes": [key for key in record.supersedes if key not in self.to_remove],
        }

    def rewords_literal(self, fact: Record, source: str | None) -> bool:
        """Whether `fact` has a word that, in its `source`, occurs only inside the literal."""
        if not (self.literal and source and (places := sorted(self.find(source)))):
            return False
        starts, ends = [0, *(end for _, end in places)], [*(start for start, _ in places), len(source)]
        around = " ".join(source[start:end] for start, end in zip(starts, ends, strict=True))
        own = set(terms(fact.text))
        is_translated = source == fact.quote and own.isdisjoint(terms(source))
        return is_translated or bool(own.intersection(terms(self.literal)).difference(terms(around)))

    def _distance(self, statement: Statement, record: Record) -> Distance | None:
        """How closely `record` is tied to `statement`. None means that only exact matches are cut."""
        if record.is_summary or (record.kind == "episode" and record.origin != "user"):
            if record.role == "assistant" and record.seq - 1 in statement.positions.get(record.thread, ()):
                return Distance.DERIVED if self.literal else Distance.REPLY
            return Distance.DERIVED if statement.is_near(record.thread, record.evidence) else self._far
        if self.literal:
            return None
        if record.kind == "episode":
            if record.id in statement.ids:
                return Distance.SOURCE
            return Distance.FINDING if asks_to_forget(record.text) else None
        is_finding = record.origin == "agent" and record.source_kind != "workspace"
        return Distance.FINDING if is_finding or record.source_kind == "tool" else None

    @property
    def _far(self) -> Distance | None:
        return None if self.literal else Distance.ELSEWHERE

    def _cut(self, text: str, sender: str | None, distance_to: _Distances) -> str:
        def is_echo(sentence: str) -> bool:
            found = set(terms(sentence))
            related = {statement for term in found for statement in self._by_term.get(term, ())}
            return any(
                (distance := distance_to(statement)) is not None
                and statement.is_echoed_by(found, distance)
                and not self._is_spared(sentence, statement, distance)
                for statement in related
            )

        def places(rest: str) -> Iterator[Span]:
            yield from self.find(rest, sender)
            if self.statements:
                yield from (sentence for sentence in split_sentences(rest) if is_echo(sentence.of(rest)))

        return cut(text, places)

    def _is_spared(self, sentence: str, statement: Statement, distance: Distance) -> bool:
        if self._encode is None or distance == Distance.REPLY:
            return False
        return is_coincidence(sentence, statement.terms, self.statements[statement], self._encode)

    @cached_property
    def _by_term(self) -> dict[str, list[Statement]]:
        by_term: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for term in statement.terms:
                by_term.setdefault(term, []).append(statement)
        return by_term

    def _find_literal(self, text: str, literal: str) -> Iterator[Span]:
        needle = _spaced(literal)
        if needle not in _spaced(text):
            return
        exact = re.compile(r"\s+".join(map(re.escape, literal.split())), re.IGNORECASE)
        places = [Span(*match.span()) for match in exact.finditer(text)]
        # Folding changes lengths (ß, ligatures, accents typed apart), so those are found by the sentence.
        places = places or [s for s in split_sentences(text) if needle in _spaced(s.of(text))]
        spans = word_spans(text)
        for start, end in places or [Span(0, len(text))]:
            touched = [span for span in spans if span.start < end and span.end > start]
            if len(touched) > 1 or literal.isalnum():
                self.literal_phrases.add(tuple(fold(span.of(text)) for span in touched))
            yield Span(start, end)

    @cached_property
    def _finder(self) -> tuple[PhraseFinder, dict[str, set[str]]]:
        hasher = Hasher("")
        digests = {phrase: hasher.phrase(phrase) for phrase in self.phrases}
        finder = PhraseFinder(hasher, [(digest, len(phrase)) for phrase, digest in digests.items()])
        return finder, {digest: self.phrases[phrase] for phrase, digest in digests.items()}


def is_statement(record: Record) -> bool:
    """Whether it is a fact that is removed whole. Messages and summaries lose single sentences."""
    return record.kind == "fact" and not record.is_summary


def _spaced(text: str) -> str:
    return " ".join(fold(text).split())

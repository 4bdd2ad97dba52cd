"""Keeping the observation log short. Whatever leaves it stays recallable."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from engram.base.ids import derive_id
from engram.context.observation_log import log_entries, log_size_of, reflected_mark, within
from engram.domain.outcome import Edit, Outcome
from engram.domain.payloads import Reflect
from engram.domain.record import REFLECTION, Record, fingerprint
from engram.domain.vectors import Encode, Vector
from engram.inference.models import Models
from engram.runtime.engine import Engine
from engram.understanding.conflicts import compare
from engram.understanding.prompts.reflect import Merged, reflect

_NEWEST_LEFT_ALONE = 0.2
_REPEAT_COSINE = 0.85
_ROOM_AFTER_CUT = 0.9


@dataclass
class Log:
    work: Reflect
    entries: list[Record]
    """Oldest first."""
    vectors: dict[str, Vector]


def read_log(engine: Engine, work: Reflect) -> Log:
    entries = log_entries(engine.memories, work.scope, work.agent)
    return Log(work, entries, engine.memories.vectors(entry.id for entry in entries))


def consolidate(models: Models, log: Log) -> Outcome:
    limits = models.settings.observer
    if log_size_of(log.entries) <= min(limits.reflect_above_chars, limits.max_chars):
        return Outcome(skipped="nothing_new")
    older = log.entries[: len(log.entries) - int(len(log.entries) * _NEWEST_LEFT_ALONE)]
    older = [
        entry for entry in older if entry.status == "active" and entry.type not in ("profile", "correction")
    ]
    older = [entry for entry in older if not entry.expires_on]  # These leave the log by themselves.
    outcome = Outcome()
    if model := models.language_model("reflect", log.work.agent):
        merges, refused = reflect(model, [entry.text for entry in older], models.embedder.english())
        outcome.add = list(_reflections(merges, older, model.name))
        outcome.refused = [each.as_note(log.work.scope) for each in refused]
        outcome.edit = [Edit(id=key, in_log=False) for fact in outcome.add for key in fact.evidence]
    else:
        outcome.merge = list(_repeats(older, log.vectors, models.embedder.english()))
    gone = {edit.id for edit in outcome.edit} | {duplicate for _, duplicate in outcome.merge}
    entries = [entry for entry in [*log.entries, *outcome.add] if entry.id not in gone]
    if log_size_of(entries) > limits.max_chars:
        kept = within(entries, int(limits.max_chars * _ROOM_AFTER_CUT))
        outcome.edit += [Edit(id=key, in_log=False) for key in {e.id for e in entries} - {e.id for e in kept}]
        entries = kept
    outcome.marks = {reflected_mark(log.work.scope, log.work.agent): str(log_size_of(entries))}
    return outcome


def _reflections(merges: Sequence[Merged], entries: Sequence[Record], model: str) -> Iterator[Record]:
    for merged in merges:
        sources = [entries[index] for index in merged.replaces]
        if all(_belong_together(source, sources[0]) for source in sources):
            most_important = max(sources, key=lambda source: source.importance)
            evidence = [source.id for source in sources]
            yield most_important.model_copy(
                update={
                    "id": derive_id("reflection", evidence),
                    "text": merged.text,
                    "said_at": max(source.said_at for source in sources),
                    "made_by": f"reflect/1 {model}",
                    "tags": list(dict.fromkeys([REFLECTION, *(tag for s in sources for tag in s.tags)])),
                    "entities": list(dict.fromkeys(name for source in sources for name in source.entities)),
                    "evidence": evidence,
                    "count": 1,
                    "supersedes": [],
                    "pinned": False,
                    **dict.fromkeys(("quote", "message", "happened_on")),
                }
            )


def _repeats(
    entries: Sequence[Record], vectors: Mapping[str, Vector], encode: Encode | None
) -> Iterator[tuple[str, str]]:
    merged: set[str] = set()
    wording = {entry.id: fingerprint(entry.text) for entry in entries}
    for first, second in combinations(entries, 2):
        both = first.id in vectors and second.id in vectors
        alike = both and float(vectors[first.id] @ vectors[second.id]) >= _REPEAT_COSINE
        if (
            (alike or wording[first.id] == wording[second.id])
            and not merged & {first.id, second.id}
            and _belong_together(first, second)
            and first.happened_on == second.happened_on
            and compare(first.text, second.text, encode) == "duplicate"
        ):
            merged.add(second.id)
            yield first.id, second.id


def _belong_together(one: Record, other: Record) -> bool:
    return one.same_person(other) and (one.origin, one.project) == (other.origin, other.project)

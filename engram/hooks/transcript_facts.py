"""Facts and corrections from imported episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from engram.domain.language_model import LanguageModel
from engram.domain.outcome import Outcome
from engram.domain.payloads import LearnCorrection
from engram.domain.record import Record
from engram.hooks.external import Destination
from engram.hooks.facts import add_kept_topics, as_line, context_of, correction_payload, facts_from
from engram.inference.models import Models
from engram.runtime.episodes import episodes_of, start_of
from engram.storage.lance.memories import Memories
from engram.understanding.corrections.detection import correcting_clauses, is_correction
from engram.understanding.facts import rules
from engram.understanding.prompts.observe import observe

_EARLIER_MESSAGES = 4
_CORRECTION_WEIGHT = 100
"""Keeps a run of them short, since a live correction waits for it to end."""


@dataclass
class Segment:
    """Consecutive episodes of a thread. Facts are extracted from `new`, with `earlier` as context."""

    earlier: list[Record]
    new: list[Record]
    start: list[Record]
    """The first episodes of the thread."""


def read_segments(memories: Memories, ids: Sequence[str]) -> list[Segment]:
    stored = memories.get(ids)
    segments = []
    for thread, group in groupby(
        (stored[key] for key in ids if key in stored), lambda each: each.thread or ""
    ):
        new = list(group)
        last = new[0].seq - 1
        earlier = episodes_of(memories, thread, last - _EARLIER_MESSAGES, last) if last else []
        segments.append(Segment(earlier, new, start_of(memories, thread, [*earlier, *new])))
    return segments


def queue_corrections(segment: Segment, to: Destination, outcome: Outcome) -> None:
    answered = next((each.text for each in reversed(segment.earlier) if each.role == "assistant"), None)
    previous = segment.earlier[-1] if segment.earlier else None
    for episode in segment.new:
        if episode.role == "assistant":
            answered = episode.text
        elif is_correction(episode.text, answered, context_of(episode, previous, segment.start)):
            _learn(LearnCorrection(episode=episode.id), to, outcome)
        previous = episode


def extract_facts(
    models: Models, model: LanguageModel | None, segment: Segment, to: Destination, outcome: Outcome
) -> None:
    lines = [as_line(episode, is_new=False, start=segment.start) for episode in segment.earlier]
    lines += [as_line(episode, start=segment.start) for episode in segment.new]
    if model:
        findings = observe(model, lines, [], models.zone, models.embedder.english())
    else:
        findings = rules.extract(lines, models.zone)
    outcome.refused += [each.as_note(segment.new[0].scope) for each in findings.refused]
    # "No, it is Helix" is worded by `learn-correction`; the message's other statements are facts as usual.
    correcting = [work.payload["episode"] for work in outcome.follow_on if work.hook == "learn-correction"]
    for fact in facts_from(add_kept_topics(models, findings, lines), [*segment.earlier, *segment.new]):
        if fact.type == "correction":
            _learn(correction_payload(fact), to, outcome)
        elif fact.slot or not (fact.evidence[0] in correcting and _corrects(fact, segment)):
            outcome.add.append(fact)


def _corrects(fact: Record, segment: Segment) -> bool:
    episodes = [*segment.earlier, *segment.new]
    at = next(index for index, episode in enumerate(episodes) if episode.id == fact.evidence[0])
    answered = next((each.text for each in reversed(episodes[:at]) if each.role == "assistant"), None)
    return any(clause in (fact.quote or "") for clause in correcting_clauses(episodes[at].text, answered))


def _learn(correction: LearnCorrection, to: Destination, outcome: Outcome) -> None:
    outcome.follow_on.append(to.work("learn-correction", correction, _CORRECTION_WEIGHT))

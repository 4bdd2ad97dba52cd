"""`observe`: extracts facts, the current task and the next step from a window of messages."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import zip_longest

from engram.base.hook_names import Hook
from engram.context.tasks import task_notes
from engram.domain import fact_life
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import Observe
from engram.domain.project import are_apart
from engram.domain.record import Fact, Record
from engram.hooks.facts import add_kept_topics, as_line, correction_payload, facts_from
from engram.inference.models import Models
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW, episodes_of, start_of
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.sessions import Period
from engram.text.grounding import find_quote
from engram.understanding.conflicts.similar import SimilarFacts
from engram.understanding.corrections import CORRECTION
from engram.understanding.corrections.wording import as_stated
from engram.understanding.facts import rules
from engram.understanding.prompts.known import Known
from engram.understanding.prompts.observe import observe
from engram.understanding.types import Findings

_NEW_CHARS = 16_000
"""More than this is observed in several calls."""
_KNOWN_FACTS = 40
_RELATED_FACTS = 24
_RELATED_PER_MESSAGE = 4

Scopes = dict[str, SimilarFacts]


@dataclass
class Window:
    period: Period
    work: Observe
    episodes: list[Record]
    """In order. Those up to `work.after` only explain the others."""
    through: int
    """Where it ends, which is before `work.through` when that is too much for one call."""
    known: list[Record]
    start: list[Record]
    """The first episodes of the period."""

    @property
    def has_new(self) -> bool:
        return any(episode.seq > self.work.after for episode in self.episodes)


def read_window(engine: Engine, work: Observe, scopes: Scopes | None = None) -> Window:
    """The jobs of one run share `scopes`."""
    period = engine.ledger.sessions.period(work.period)
    after = min(work.after, work.through - engine.settings.observer.messages)
    episodes = [
        e for e in episodes_of(engine.memories, period.id, after, work.through) if OVERFLOW not in e.tags
    ]
    through, size = work.through, 0
    for episode in episodes:
        size += len(episode.text) * (episode.seq > work.after)
        if size > _NEW_CHARS:
            through = episode.seq - 1
            break
    episodes = [episode for episode in episodes if episode.seq <= through]
    related: list[str] = []
    if engine.models.language_model("observe", period.agent):
        new = [episode for episode in episodes if episode.seq > work.after]
        related = _related(engine.memories, period.scope, new, {} if scopes is None else scopes)
    known = _known(engine, period, episodes, related)
    return Window(period, work, episodes, through, known, start_of(engine.memories, period.id, episodes))


def _related(memories: Memories, scope: str, new: list[Record], scopes: Scopes) -> list[str]:
    """Ids of the facts that the user may be changing, and that the assistant may be repeating."""
    if not new:
        return []
    if scope not in scopes:
        scopes[scope] = SimilarFacts(memories, scope)
    vectors = memories.vectors(episode.id for episode in new)
    each = [scopes[scope].about(e.text, vectors.get(e.id), _RELATED_PER_MESSAGE) for e in new]
    in_turn = (key for keys in zip_longest(*each) for key in keys if key)
    return list(dict.fromkeys(in_turn))[:_RELATED_FACTS]


def _known(engine: Engine, period: Period, episodes: list[Record], related: list[str]) -> list[Record]:
    """The `related` facts, and those injected into this period or extracted from it."""
    blocks = engine.ledger.sessions.injections(period.id)
    ids = [*related, *(key for block in [*blocks[:1], *blocks[-10:]] for key in block.ids)]
    sources = where.any_of(where.has_any("evidence", (e.id for e in episodes)), where.one_of("id", ids))
    visible = engine.viewer(period.scope, period.agent).visible()
    facts = engine.memories.select(where.all_of(visible, where.FACTS, where.CURRENT, sources))
    facts = [fact for fact in facts if fact.origin != "external" and not fact.is_summary]
    facts.sort(key=lambda fact: (fact.type == "correction", fact.id in related, fact.said_at), reverse=True)
    return facts[:_KNOWN_FACTS]


class Observer:
    """Serves one run, in which a session's later windows are shown what its earlier ones found."""

    def __init__(self) -> None:
        self._found: dict[str, list[Record]] = defaultdict(list)

    def observe(self, models: Models, window: Window) -> Outcome:
        found = self._found[window.period.id]
        replaced = {key for fact in found for key in fact.supersedes}
        known = {f.id: f for f in [*found[::-1][:_RELATED_FACTS], *window.known] if f.id not in replaced}
        outcome = observe_window(models, replace(window, known=list(known.values())))
        found += outcome.add
        return outcome


def observe_window(models: Models, window: Window, hook: Hook = "observe") -> Outcome:
    """Extracts from one window, and queues any remaining messages as more work for `hook`."""
    outcome = Outcome(skipped=None if window.has_new else "nothing_new")
    if window.has_new:
        findings = _findings(models, window, hook)
        for draft, fact in zip(
            findings.facts, facts_from(findings, window.episodes, in_log=True), strict=True
        ):
            _take(_matched_to_known(fact, draft.repeats, window.known), window, outcome)
        outcome.refused = [each.as_note(window.period.scope) for each in findings.refused]
        new = [episode for episode in window.episodes if episode.seq > window.work.after]
        outcome.notes = task_notes(findings, new)
    if window.through < window.work.through:
        outcome.follow_on.append(rest_of(window, hook))
    return outcome


def rest_of(window: Window, hook: Hook) -> NewWork:
    rest = window.work.model_copy(update={"after": window.through})
    return NewWork.of(hook, rest, scope=window.period.scope, thread=window.period.id)


def _findings(models: Models, window: Window, hook: Hook) -> Findings:
    lines = [as_line(e, is_new=e.seq > window.work.after, start=window.start) for e in window.episodes]
    if model := models.language_model(hook, window.period.agent):
        known = [Known(f.id, f.text, f.happened_on, f.expires_on, as_line(f).speaker) for f in window.known]
        findings = observe(model, lines, known, models.zone, models.embedder.english())
    else:
        findings = rules.extract(lines, models.zone)
    return add_kept_topics(models, findings, lines)


def _matched_to_known(fact: Record, repeats: str | None, known: list[Record]) -> Record:
    """Gives a repeat the known fact's wording, so they merge, and spares other projects' facts."""
    by_id = {each.id: each for each in known}
    fact.supersedes = [key for key in fact.supersedes if not are_apart(by_id[key].project, fact.project)]
    if isinstance(fact, Fact) and isinstance(same := by_id.get(repeats or ""), Fact):
        again = fact.model_copy(
            update={"text": same.text, "happened_on": fact.happened_on or same.happened_on}
        )
        if fact_life.repeats(again, same):
            return again
    return fact


def _take(fact: Record, window: Window, outcome: Outcome) -> None:
    earlier = (each for each in window.known if fact.evidence[0] in each.evidence)
    if fact.type == "correction":
        work = correction_payload(fact)
        outcome.follow_on.append(NewWork.of("learn-correction", work, scope=fact.scope, thread=fact.thread))
    elif not (stored := next((each for each in earlier if _is_stored_as(fact, each)), None)):
        outcome.add.append(fact)
    elif fact.supersedes:
        tags = list(dict.fromkeys(stored.tags + fact.tags))
        outcome.add.append(stored.model_copy(update={"supersedes": fact.supersedes, "tags": tags}))


def _is_stored_as(fact: Record, earlier: Record) -> bool:
    """Whether `learn-correction`, which waits for no model, has stored these words of the message."""
    if CORRECTION in earlier.tags:
        return _restates(fact, earlier)
    return fact_life.is_change(earlier) and bool(find_quote(fact.quote or "", earlier.quote or earlier.text))


def _restates(fact: Record, correction: Record) -> bool:
    if fact.slot:
        return fact.slot == correction.slot
    if correction.right:
        return correction.right.casefold() in fact.text.casefold()
    return as_stated(fact.quote or fact.text).casefold() in correction.text.casefold()

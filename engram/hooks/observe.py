"""Drawing facts, the current task and the next step from a window of messages."""

from dataclasses import dataclass

from engram.base.hook_names import Hook
from engram.context.tasks import task_notes
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import LearnCorrection, Observe
from engram.domain.record import Record
from engram.hooks.facts import as_line, facts_from
from engram.inference.models import Models
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW, episodes_of
from engram.runtime.search import find
from engram.storage.lance import where
from engram.storage.ledger.sessions import Period
from engram.understanding.corrections import CORRECTION
from engram.understanding.corrections.wording import as_stated
from engram.understanding.facts import rules
from engram.understanding.prompts.observe import observe
from engram.understanding.types import Findings

_NEW_CHARS = 16_000
"""More than this is observed in several calls."""
_KNOWN_FACTS = 40
_ANSWERS_LOOKED_UP = 6


@dataclass
class Window:
    period: Period
    work: Observe
    episodes: list[Record]
    """In order. Those up to `work.after` only explain the others."""
    through: int
    """Where it ends, which is before `work.through` when that is too much for one call."""
    known: list[Record]

    @property
    def has_new(self) -> bool:
        return any(episode.seq > self.work.after for episode in self.episodes)


def read_window(engine: Engine, work: Observe) -> Window:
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
    return Window(period, work, episodes, through, _known(engine, period, episodes))


def _known(engine: Engine, period: Period, episodes: list[Record]) -> list[Record]:
    """The facts injected into this period or extracted from it, so that a repeat is not taken as new."""
    blocks = engine.ledger.sessions.injections(period.id)
    injected = [key for block in [*blocks[:1], *blocks[-10:]] for key in block.ids]
    sources = where.any_of(where.has_any("evidence", (e.id for e in episodes)), where.one_of("id", injected))
    visible = engine.viewer(period.scope, period.agent).visible()
    facts = engine.memories.select(where.all_of(visible, where.FACTS, where.CURRENT, sources))
    if engine.models.language_model("observe", period.agent):
        # The assistant also repeats what a tool recalled, or what it was told long ago.
        answers = [episode.text for episode in episodes if episode.role == "assistant"][-_ANSWERS_LOOKED_UP:]
        own = where.all_of(visible, where.OWN_FACTS)
        hits = [hit for text in set(answers) for hit in find(engine, text, own, 3) if hit.relevant]
        facts = list({fact.id: fact for fact in [*facts, *(hit.record for hit in hits)]}.values())
    facts = [fact for fact in facts if fact.origin != "external" and not fact.is_summary]
    return sorted(facts, key=lambda fact: (fact.type == "correction", fact.said_at), reverse=True)[
        :_KNOWN_FACTS
    ]


def observe_window(models: Models, window: Window, hook: Hook = "observe") -> Outcome:
    """Whatever is left over goes to more work for `hook`."""
    outcome = Outcome(skipped=None if window.has_new else "nothing_new")
    if window.has_new:
        findings = _findings(models, window, hook)
        for fact in facts_from(findings, window.episodes, in_log=True):
            _take(fact, window, outcome)
        new = [episode for episode in window.episodes if episode.seq > window.work.after]
        outcome.notes = task_notes(findings, new)
    if window.through < window.work.through:
        outcome.follow_on.append(rest_of(window, hook))
    return outcome


def rest_of(window: Window, hook: Hook) -> NewWork:
    rest = window.work.model_copy(update={"after": window.through})
    return NewWork.of(hook, rest, scope=window.period.scope, thread=window.period.id)


def _findings(models: Models, window: Window, hook: Hook) -> Findings:
    lines = [as_line(episode, is_new=episode.seq > window.work.after) for episode in window.episodes]
    if model := models.language_model(hook, window.period.agent):
        return observe(model, lines, [fact.text for fact in window.known], models.zone)
    return rules.extract(lines, models.zone)


def _take(fact: Record, window: Window, outcome: Outcome) -> None:
    learned = [c for c in window.known if CORRECTION in c.tags and fact.evidence[0] in c.evidence]
    if fact.type == "correction":
        work = LearnCorrection(
            episode=fact.evidence[0], statement=fact.text, wrong=fact.wrong, right=fact.right
        )
        outcome.follow_on.append(NewWork.of("learn-correction", work, scope=fact.scope, thread=fact.thread))
    elif not any(_restates(fact, correction) for correction in learned):
        outcome.add.append(fact)


def _restates(fact: Record, correction: Record) -> bool:
    if fact.slot:
        return fact.slot == correction.slot
    if correction.right:
        return correction.right.casefold() in fact.text.casefold()
    return as_stated(fact.quote or fact.text).casefold() in correction.text.casefold()
